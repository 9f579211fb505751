// The operators that compute, but have no weights.
#include <set>

#include "tfbuild_vendor/src/handover/node.h"

namespace tfbuild::handover {

// Not with XNNPACK's own, which gives NaN for zero.
bool Node::ReciprocalRoot() {
  if (!FitsFloat()) return false;
  if (!graph_) return true;
  alignas(64) static constexpr float kOne[XNN_EXTRA_BYTES] = {1};
  const Value root = New(In(0).shape), one = New({}, kOne);
  Check(xnn_define_unary(graph_, xnn_unary_square_root, nullptr, In(0).id, root.id, 0));
  Check(xnn_define_binary(graph_, xnn_binary_divide, nullptr, one.id, root.id, Out(0).id, 0));
  return true;
}

bool Node::Reduce(xnn_reduce_operator which) {
  if (!FitsFloat() || !Input(0).dims->size || !Input(1).bytes) return false;
  std::set<size_t> distinct;
  for (size_t i = 0; i < Input(1).bytes / sizeof(int32_t); i++) {
    distinct.insert(Axis(Input(1).data.i32[i], In(0)));
  }
  // Lite checks them only when it runs the node.
  if (*distinct.rbegin() >= In(0).shape.size()) return false;
  if (!graph_) return true;
  const Shape axes(distinct.begin(), distinct.end());
  Shape kept = In(0).shape;
  for (const size_t axis : axes) kept[axis] = 1;
  Into(Out(0), kept, [&](const Value& sums) {
    Check(xnn_define_static_reduce(graph_, which, axes.size(), axes.data(), In(0).id, sums.id,
                                   XNN_FLAG_KEEP_DIMS));
  });
  return true;
}

// For 8-bit numbers, XNNPACK makes a table of the 256 answers.
bool Node::Unary(xnn_unary_operator which) {
  const TfLiteTensor &input = Input(0), &output = Output();
  if (input.type != output.type || !Knows(input) || !Knows(output)) return false;
  if (graph_) Check(xnn_define_unary(graph_, which, nullptr, In(0).id, Out(0).id, 0));
  return true;
}

bool Node::Binary(xnn_binary_operator which) {
  if (!FitsFloat(2)) return false;
  if (graph_) Check(xnn_define_binary(graph_, which, nullptr, In(0).id, In(1).id, Out(0).id, 0));
  return true;
}

bool Node::Softmax() {
  if (Options<TfLiteSoftmaxParams>().beta != 1 || !FitsFloat()) return false;
  if (graph_) Check(xnn_define_softmax(graph_, In(0).id, Out(0).id, 0));
  return true;
}

// XNNPACK can transpose the right-hand side only.
bool Node::MatrixProduct() {
  const auto& options = Options<TfLiteBatchMatMulParams>();
  if (options.adj_x || !FitsFloat(2)) return false;
  if (!graph_) return true;
  Check(xnn_define_batch_matrix_multiply(graph_, In(0).id, In(1).id, Out(0).id,
                                         options.adj_y ? XNN_FLAG_TRANSPOSE_B : 0));
  return true;
}

}  // namespace tfbuild::handover
