#include <immintrin.h>

#include "tfbuild_vendor/src/layers/layer.h"
#include "tfbuild_vendor/src/layers/unrolling.h"

namespace tfbuild {
namespace {

using Vector = __m256;
// How many pixels fit in the registers, by the number of vectors in a panel.
constexpr int kTileHeights[] = {0, 8, 6, 4};
constexpr int kNarrowHeight = 3;

Vector Splat(float x) { return _mm256_set1_ps(x); }
Vector MulAdd(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
Vector Max(Vector a, Vector b) { return _mm256_max_ps(a, b); }
Vector Min(Vector a, Vector b) { return _mm256_min_ps(a, b); }
Vector ScaleNegative(Vector x, Vector by) { return _mm256_blendv_ps(x, x * by, x); }

Vector LoadFirst(const float* at, int count) {
  const __m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  return _mm256_maskload_ps(at, _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lane));
}

float Sum(Vector x) {
  __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
  half += _mm_movehl_ps(half, half);
  return half[0] + half[1];
}

float Largest(Vector x) {
  __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  half = _mm_max_ps(half, _mm_movehl_ps(half, half));
  return half[0] > half[1] ? half[0] : half[1];
}

#include "tfbuild_vendor/src/layers/kernels.inc"

}  // namespace

const Kernels kAvx2 = kKernels;

}  // namespace tfbuild
