#include "tfbuild_vendor/src/kernels/quantized.h"

#include <algorithm>

namespace tfbuild {
namespace {

// With the width known, the compiler needs no division.
template <int kBits>
void Convert(Quantized numbers, size_t first, size_t end, float* output) {
  numbers.bits = kBits;
  while (first < end) {
    const size_t turn = first / numbers.run, stop = std::min(end, (turn + 1) * numbers.run);
    const float scale = numbers.scales[turn % numbers.groups];
    const int zero_point = numbers.zero_points[turn % numbers.groups];
    for (; first < stop; first++) *output++ = (numbers.Integer(first) - zero_point) * scale;
  }
}

}  // namespace

void Quantized::ToFloats(size_t first, size_t end, float* output) const {
  (bits == 2   ? Convert<2>
   : bits == 4 ? Convert<4>
   : bits == 8 ? Convert<8>
               : Convert<16>)(*this, first, end, output);
}

}  // namespace tfbuild
