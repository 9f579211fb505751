#ifndef TFBUILD_KERNELS_QUANTIZED_H_
#define TFBUILD_KERNELS_QUANTIZED_H_

#include <cstddef>
#include <cstdint>

namespace tfbuild {

// A view of constant integers of 2, 4, 8 or 16 bits, and of the real numbers that they stand for.
struct Quantized {
  const uint8_t* data;
  int bits;
  bool is_signed;
  size_t count;
  // Each `run` numbers in a row share a scale and a zero point. The `groups` of those take turns.
  const float* scales;
  const int* zero_points;
  size_t groups, run;

  int Integer(size_t index) const {
    const int raw = bits == 16 ? data[2 * index] | data[2 * index + 1] << 8
                               : data[index / (8 / bits)] >> index % (8 / bits) * bits;
    const int sign = is_signed << (bits - 1);
    return ((raw & ((1 << bits) - 1)) ^ sign) - sign;
  }

  void ToFloats(size_t first, size_t end, float* output) const;
};

}  // namespace tfbuild

#endif
