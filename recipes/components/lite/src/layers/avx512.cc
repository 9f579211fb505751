#include <immintrin.h>

#include "tfbuild_vendor/src/layers/layer.h"
#include "tfbuild_vendor/src/layers/unrolling.h"

namespace tfbuild {
namespace {

using Vector = __m512;
// How many pixels fit in the registers, by the number of vectors in a panel.
constexpr int kTileHeights[] = {0, 8, 8, 8, 6};
constexpr int kNarrowHeight = 6;

Vector Splat(float x) { return _mm512_set1_ps(x); }
Vector MulAdd(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(a, b, c); }
Vector Max(Vector a, Vector b) { return _mm512_max_ps(a, b); }
Vector Min(Vector a, Vector b) { return _mm512_min_ps(a, b); }
float Sum(Vector x) { return _mm512_reduce_add_ps(x); }
float Largest(Vector x) { return _mm512_reduce_max_ps(x); }

Vector ScaleNegative(Vector x, Vector by) {
  return _mm512_mask_mul_ps(x, _mm512_cmplt_ps_mask(x, Vector{}), x, by);
}

Vector LoadFirst(const float* at, int count) {
  return _mm512_maskz_loadu_ps((1u << count) - 1, at);
}

#include "tfbuild_vendor/src/layers/kernels.inc"

}  // namespace

const Kernels kAvx512 = kKernels;

}  // namespace tfbuild
