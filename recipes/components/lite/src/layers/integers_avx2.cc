#include <immintrin.h>

#include "tfbuild_vendor/src/layers/integers.h"
#include "tfbuild_vendor/src/layers/unrolling.h"

namespace tfbuild {
namespace {

using Floats = __m256;
typedef int Ints __attribute__((vector_size(32)));
// Two products of bytes could overflow 16 bits, so both sides are widened.
constexpr int kGroup = 2;

INLINE Ints LoadWeights(const char* at) {
  return (Ints)_mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i*)at));
}
INLINE Ints Dot(Ints sums, Ints inputs, Ints weights) {
  return sums + (Ints)_mm256_madd_epi16((__m256i)inputs, (__m256i)weights);
}

// With weights of 4 bits, half a block's products just fit in 16.
INLINE Ints ShortDot(Ints sums, Ints inputs, Ints weights) {
  return (Ints)_mm256_add_epi16((__m256i)sums,
                                _mm256_maddubs_epi16((__m256i)inputs, (__m256i)weights));
}
INLINE Ints EndShortDots(Ints sums) {
  return (Ints)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
}

INLINE Floats LoadBfloat16(const char* at) {
  return (Floats)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i*)at)), 16);
}
INLINE Floats Clamp(Floats x, Floats least, Floats most) {
  return _mm256_min_ps(most, _mm256_max_ps(least, x));
}
INLINE void StoreFloats(float* at, Floats x, int count) {
  if (count == 8) return _mm256_storeu_ps(at, x);
  _mm256_maskstore_ps(at, (__m256i)(Ints{0, 1, 2, 3, 4, 5, 6, 7} < count), x);
}
INLINE void StoreBytes(char* at, Floats x, int count) {
  const __m256i ints = _mm256_cvtps_epi32(x);
  const __m128i shorts =
      _mm_packs_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1));
  uint64_t bytes = _mm_cvtsi128_si64(_mm_packs_epi16(shorts, shorts));
  if (count == 8) return (void)__builtin_memcpy(at, &bytes, 8);
#pragma GCC unroll 1
  for (; count; count--, bytes >>= 8) *at++ = bytes;
}

#include "tfbuild_vendor/src/layers/integers.inc"

}  // namespace

const IntegerKernels kIntegersAvx2 = {kKernel<kBits8, 6, 2>, {}, kKernel<kBlocks, 4, 2>};

}  // namespace tfbuild
