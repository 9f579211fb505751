// One matrix product for every layout. A matrix is a table of offsets for each of its axes, so a
// transpose, an einsum's operand and a convolution's patches are all read where they lie.
#ifndef TFBUILD_MULTIPLY_H_
#define TFBUILD_MULTIPLY_H_

#include <vector>

#include "tfbuild_vendor/src/training/workers.h"

namespace tfbuild {

using Offsets = std::vector<Index>;

struct Stride {
  Index count, step;
};

// The offsets of all elements along these axes. The last axis changes fastest.
Offsets Along(const std::vector<Stride>& axes);

// An element is at data[batches[b] + rows[i] + columns[j]].
template <typename Element>
struct Matrices {
  Element* data;
  Offsets rows, columns, batches = {0};
};

// One matrix in row-major order.
template <typename Element>
Matrices<Element> RowMajor(Element* data, Index height, Index width) {
  return {data, Along({{height, width}}), Along({{width, 1}})};
}

template <typename Element>
Matrices<Element> Transposed(Matrices<Element> matrices) {
  matrices.rows.swap(matrices.columns);
  return matrices;
}

// What is done to each row of a product, while it is still in registers.
struct Finish {
  const float* bias = nullptr;
  bool relu = false;
};

// c = a b, for each batch.
void Multiply(const Workers& workers, const Matrices<const float>& a,
              const Matrices<const float>& b, const Matrices<float>& c, Finish finish = {});

}  // namespace tfbuild

#endif
