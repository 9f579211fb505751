#include <immintrin.h>

#include "tfbuild_vendor/src/layers/integers.h"
#include "tfbuild_vendor/src/layers/unrolling.h"

namespace tfbuild {
namespace {

using Floats = __m512;
typedef int Ints __attribute__((vector_size(64)));
constexpr int kGroup = 4;

INLINE Ints LoadWeights(const char* at) { return (Ints)_mm512_loadu_si512(at); }
INLINE Ints Dot(Ints sums, Ints inputs, Ints weights) {
  return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)inputs, (__m512i)weights);
}
INLINE Ints ShortDot(Ints sums, Ints inputs, Ints weights) { return Dot(sums, inputs, weights); }
INLINE Ints EndShortDots(Ints sums) { return sums; }

INLINE Floats LoadBfloat16(const char* at) {
  return (Floats)_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i*)at)),
                                   16);
}
INLINE Floats Clamp(Floats x, Floats least, Floats most) {
  return _mm512_min_ps(most, _mm512_max_ps(least, x));
}
INLINE void StoreFloats(float* at, Floats x, int count) {
  _mm512_mask_storeu_ps(at, (1u << count) - 1, x);
}
INLINE void StoreBytes(char* at, Floats x, int count) {
  _mm_mask_storeu_epi8(at, (1u << count) - 1, _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(x)));
}

#include "tfbuild_vendor/src/layers/integers.inc"

}  // namespace

const IntegerKernels kIntegersVnni = {kKernel<kBits8, 6, 4>, kKernel<kBits4, 6, 4>,
                                      kKernel<kBlocks, 6, 2>};

}  // namespace tfbuild
