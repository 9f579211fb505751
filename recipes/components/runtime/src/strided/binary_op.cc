#include "tensorflow/core/kernels/cwise_ops_common.h"

namespace tensorflow {
namespace {

tfbuild::View ViewOf(absl::Span<const int64_t> sizes) {
  const tfbuild::Indices indices(sizes.begin(), sizes.end());
  return tfbuild::View(indices.data(), indices.size());
}

}  // namespace

void CpuBinaryOp::Compute(OpKernelContext* context) {
  const Tensor &x = context->input(0), &y = context->input(1);
  for (const Tensor* input : {&x, &y}) {
    OP_REQUIRES(context, input->dtype() == in_,
                errors::InvalidArgument("Expected tensor of type ", DataTypeString(in_),
                                        " but got type ", DataTypeString(input->dtype())));
  }
  auto run = [&](Tensor* out, absl::Span<const int64_t> out_sizes,
                 absl::Span<const int64_t> x_sizes, absl::Span<const int64_t> y_sizes) {
    const tfbuild::View all = ViewOf(out_sizes);
    bool error = false;
    tfbuild::Walk(
        context->eigen_cpu_device(), all, ViewOf(x_sizes).BroadcastTo(all),
        ViewOf(y_sizes).BroadcastTo(all), cost_,
        [&](const tfbuild::Block& block) { Apply(out->data(), x.data(), y.data(), block, &error); });
    if (error) SetComputeError(context);
  };

  // The usual cases do without BinaryOpState, which costs more than a small operation.
  if (x.shape() == y.shape() || x.dims() == 0 || y.dims() == 0) {
    Tensor* out;
    OP_REQUIRES_OK(context, context->forward_input_or_allocate_output(
                                {0, 1}, 0, (x.dims() ? x : y).shape(), &out));
    return run(out, {out->NumElements()}, {x.NumElements()}, {y.NumElements()});
  }
  BinaryOpState state(context);
  if (!context->status().ok()) return;
  if (!state.bcast.IsValid()) {  // Equal and NotEqual may answer for shapes that do not match.
    state.out->scalar<bool>()() = state.result;
    return;
  }
  run(state.out, state.bcast.result_shape(), state.bcast.x_reshape(), state.bcast.y_reshape());
}

}  // namespace tensorflow
