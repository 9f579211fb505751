// Loops over strided views of tensors, of any rank. Eigen compiles a slice, a pad or a broadcast
// anew for each rank and type, which takes most of a build, and divides to find each element.
#ifndef TFBUILD_STRIDED_H_
#define TFBUILD_STRIDED_H_

#include <cstring>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "third_party/eigen3/unsupported/Eigen/CXX11/Tensor"

namespace tfbuild {

using Device = Eigen::ThreadPoolDevice;
using Index = Eigen::Index;
using Indices = absl::InlinedVector<Index, 8>;

// Where the elements of a view are, counted from the start of its tensor's data.
struct View {
  // The whole of a tensor in row-major order.
  View(const Index* dimensions, int rank);

  template <typename Tensor>
  static View Of(const Tensor& tensor) {
    Index dimensions[Tensor::NumIndices + 1] = {};
    for (int i = 0; i < Tensor::NumIndices; ++i) dimensions[i] = tensor.dimension(i);
    return View(dimensions, Tensor::NumIndices);
  }

  // Keeps `size` elements of one axis, from `first`, `stride` apart. That may be 0 or negative.
  View& Narrow(int axis, Index first, Index size, Index stride = 1);
  // Repeats each axis of one element, to give the other view's sizes.
  View& BroadcastTo(const View& other);
  // Only the first element.
  View First() const;

  Index start = 0;
  Indices sizes, steps;
};

// `rows` by `columns` elements of an output and two inputs, in that order.
struct Block {
  Index rows, columns;
  Index start[3], row_step[3], column_step[3];
};

// Visits every element of three views of one size, in blocks, on several threads if that pays.
void Walk(const Device& device, const View& out, const View& x, const View& y,
          const Eigen::TensorOpCost& element_cost, absl::FunctionRef<void(const Block&)> visit);

// out = operation(out, in), for each element.
template <typename T, typename Operation>
void Update(const Device& device, T* out, const View& to, const T* in, const View& from,
            Operation operation) {
  Walk(device, to, from, from, {sizeof(T), sizeof(T), 1}, [&](const Block& block) {
    for (Index row = 0; row < block.rows; ++row) {
      T* target = out + block.start[0] + row * block.row_step[0];
      const T* source = in + block.start[1] + row * block.row_step[1];
      for (Index i = 0; i < block.columns; ++i) {
        operation(target[i * block.column_step[0]], source[i * block.column_step[1]]);
      }
    }
  });
}

template <typename T>
void Add(const Device& device, T* out, const View& to, const T* in, const View& from) {
  Update(device, out, to, in, from, [](T& sum, const T& term) { sum = sum + term; });
}

// For elements of 1, 2, 4, 8 or 16 bytes.
void CopyBytes(const Device& device, void* out, const View& to, const void* in, const View& from,
               int element_size);

template <typename T>
void Copy(const Device& device, T* out, const View& to, const T* in, const View& from) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    static_assert(16 % sizeof(T) == 0);
    CopyBytes(device, out, to, in, from, sizeof(T));
  } else {
    Update(device, out, to, in, from, [](T& target, const T& source) { target = source; });
  }
}

// The views through which a copy repeats a tensor whole, until it fills a larger one.
std::pair<View, View> Tiling(const View& out, const View& in);

template <typename T>
void Tile(const Device& device, T* out, const View& whole, const T* in, const View& piece) {
  const auto [to, from] = Tiling(whole, piece);
  Copy(device, out, to, in, from);
}

// Sums a whole tensor over one axis.
template <typename T>
void SumOverAxis(const Device& device, T* out, const T* in, const View& all, int axis) {
  Index outer = 1;
  for (int i = 0; i < axis; ++i) outer *= all.sizes[i];
  const Index inner = all.steps[axis];
  using Sums = Eigen::TensorMap<Eigen::Tensor<T, 2, Eigen::RowMajor>>;
  using Terms = Eigen::TensorMap<const Eigen::Tensor<T, 3, Eigen::RowMajor>>;
  Sums(out, outer, inner).device(device) =
      Terms(in, outer, all.sizes[axis], inner).sum(Eigen::array<Index, 1>{1});
}

// The part of a tensor that starts at `first`, and has the sizes of `shape`.
template <typename Tensor, typename Numbers>
View Part(const Tensor& tensor, const Numbers& first, const View& shape,
          const Numbers* strides = nullptr) {
  View part = View::Of(tensor);
  for (int i = 0; i < Tensor::NumIndices; ++i) {
    part.Narrow(i, first[i], shape.sizes[i], strides ? (*strides)[i] : 1);
  }
  return part;
}

// One side of a mirrored border: the padding, and the elements that it reflects.
struct Reflection {
  View border, source;
};

// The borders of a padded tensor, in an order in which each reflects only what is already there.
// `skip` is 1 if the edge itself is not repeated. `middle` becomes the part that is not padding.
std::vector<Reflection> Reflections(View& middle, const Indices& before, const Indices& after,
                                    int skip);

template <typename Matrix>
std::vector<Reflection> Reflections(View& middle, const Matrix& padding, int skip) {
  Indices before, after;
  for (size_t i = 0; i < middle.sizes.size(); ++i) {
    before.push_back(padding(i, 0));
    after.push_back(padding(i, 1));
  }
  return Reflections(middle, before, after, skip);
}

template <typename Out, typename In, typename Matrix>
void MirrorPad(const Device& device, Out out, In in, const Matrix& padding, int skip) {
  View middle = View::Of(out);
  const auto reflections = Reflections(middle, padding, skip);
  Copy(device, out.data(), middle, in.data(), View::Of(in));
  for (const auto& [border, source] : reflections) {
    Copy(device, out.data(), border, out.data(), source);
  }
}

// Undoes MirrorPad's copies in the opposite order, adding each border to what it reflects.
template <typename Out, typename In, typename Matrix>
void MirrorPadGradient(const Device& device, Out out, In in, const Matrix& padding, int skip,
                       Out scratch) {
  View middle = View::Of(scratch);
  Copy(device, scratch.data(), middle, in.data(), middle);
  const auto reflections = Reflections(middle, padding, skip);
  for (auto one = reflections.rbegin(); one != reflections.rend(); ++one) {
    Add(device, scratch.data(), one->source, scratch.data(), one->border);
  }
  Copy(device, out.data(), View::Of(out), scratch.data(), middle);
}

}  // namespace tfbuild

#endif
