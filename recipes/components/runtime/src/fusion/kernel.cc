// Runs a list of elementwise steps on one block of elements at a time, which stays in the cache.
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_var.h"
#include "tfbuild_vendor/src/fusion/formulas.h"

namespace tensorflow::fusion {

// `operands` has two numbers for each of `ops`. They count the inputs, and then the earlier steps.
// The last step gives the result, or else updates the variable.
REGISTER_OP(kFusedOp)
    .Input("inputs: N * float")
    .Input("variable: num_variables * resource")
    .Output("result: num_results * float")
    .Attr("N: int >= 0")
    .Attr("num_variables: int >= 0")
    .Attr("num_results: int >= 0")
    .Attr("ops: list(string) >= 1")
    .Attr("operands: list(int)")
    .SetShapeFn(shape_inference::UnknownShape);

namespace {

constexpr int64_t kBlock = 512;

template <typename T>
using Few = absl::InlinedVector<T, 16>;

struct Step {
  const Formula* formula;
  int x, y;
};

// The variable, an input or a step's result. `data` is null for a step that is not in memory.
struct Value {
  TensorShape shape;
  const float* data = nullptr;
};

Status Combine(const Formula& formula, const TensorShape& x, const TensorShape& y,
               TensorShape* out) {
  *out = x.dims() < y.dims() ? y : x;
  if (x == y) return OkStatus();
  if (!formula.broadcasts) {
    return errors::InvalidArgument("The inputs of ", formula.op, " must have the same size and ",
                                   "shape: ", x.DebugString(), " vs. ", y.DebugString());
  }
  const TensorShape& shorter = x.dims() < y.dims() ? x : y;
  for (int i = 0, axis = out->dims() - shorter.dims(); i < shorter.dims(); ++i, ++axis) {
    if (out->dim_size(axis) == 1) {
      TF_RETURN_IF_ERROR(out->SetDimWithStatus(axis, shorter.dim_size(i)));
    } else if (shorter.dim_size(i) != 1 && shorter.dim_size(i) != out->dim_size(axis)) {
      return errors::InvalidArgument("Incompatible shapes: ", x.DebugString(), " vs. ",
                                     y.DebugString());
    }
  }
  return OkStatus();
}

// Reads a value as if it had been broadcast to a larger shape.
class Broadcast {
 public:
  Broadcast(const Value& value, const TensorShape& whole) : data_(value.data) {
    int64_t stride = 1;
    for (int axis = whole.dims() - 1, own = value.shape.dims() - 1; axis >= 0; --axis, --own) {
      const int64_t size = whole.dim_size(axis);
      if (size == 1) continue;
      const bool repeats = own < 0 || value.shape.dim_size(own) == 1;
      if (!axes_.empty() && repeats == (axes_.back().stride == 0)) {
        axes_.back().size *= size;
      } else {
        axes_.push_back({size, repeats ? 0 : stride});
      }
      if (!repeats) stride *= size;
    }
  }

  void Read(int64_t first, int64_t count, float* out) const {
    Few<int64_t> place;
    const float* at = data_;
    for (const Axis& axis : axes_) {
      place.push_back(first % axis.size);
      at += place.back() * axis.stride;
      first /= axis.size;
    }
    while (count) {
      const int64_t run = std::min(count, axes_[0].size - place[0]);
      out = axes_[0].stride ? std::copy_n(at, run, out) : std::fill_n(out, run, *at);
      count -= run;
      at -= std::exchange(place[0], 0) * axes_[0].stride;
      for (size_t i = 1; i < axes_.size(); ++i) {
        at += axes_[i].stride;
        if (++place[i] < axes_[i].size) break;
        at -= std::exchange(place[i], 0) * axes_[i].stride;
      }
    }
  }

 private:
  struct Axis {
    int64_t size, stride;
  };
  const float* data_;
  absl::InlinedVector<Axis, 4> axes_;  // The innermost first, with like neighbours joined.
};

// One call of the kernel. The values are the variable, the inputs, and then the steps' results.
class Evaluation {
 public:
  Evaluation(OpKernelContext* context, const std::vector<Step>& steps, int inputs)
      : context_(context),
        steps_(steps),
        first_step_(1 + inputs),
        values_(first_step_ + steps.size()) {
    for (int i = 0; i < inputs; ++i) Set(1 + i, context->input(i));
  }

  void Set(int value, const Tensor& tensor) {
    values_[value] = {tensor.shape(), static_cast<const float*>(tensor.data())};
  }

  Status FindShapes() {
    for (int i = first_step_; i <= last(); ++i) {
      const auto& [formula, x, y] = StepOf(i);
      TF_RETURN_IF_ERROR(Combine(*formula, values_[x].shape, values_[y].shape, &values_[i].shape));
    }
    return OkStatus();
  }

  int last() const { return values_.size() - 1; }
  const TensorShape& shape() const { return values_.back().shape; }

  // Computes one value. A smaller one that it needs is computed first, and so only once.
  Status Compute(int root, float* out) {
    const int64_t size = values_[root].shape.num_elements();
    if (size == 0) return OkStatus();
    Few<bool> is_needed(root + 1, false);
    is_needed[root] = true;
    for (int i = root; i >= first_step_; --i) {
      if (!is_needed[i] || values_[i].data) continue;
      if (values_[i].shape.num_elements() == size) {
        is_needed[StepOf(i).x] = is_needed[StepOf(i).y] = true;
        continue;
      }
      Tensor& smaller = kept_.emplace_back();
      TF_RETURN_IF_ERROR(context_->allocate_temp(DT_FLOAT, values_[i].shape, &smaller));
      float* data = static_cast<float*>(smaller.data());
      TF_RETURN_IF_ERROR(Compute(i, data));
      values_[i].data = data;
    }
    Few<int> needed;
    double cycles = 0;
    for (int i = 0; i <= root; ++i) {
      if (is_needed[i]) needed.push_back(i);
      if (is_needed[i]) cycles += (values_[i].data ? 2 : StepOf(i).formula->cycles) / 8.0;
    }
    const auto compute = [&](int64_t first, int64_t end) {
      ComputeBlocks(needed, first * kBlock, std::min(size, end * kBlock), out);
    };
    const int64_t blocks = (size + kBlock - 1) / kBlock;
    context_->eigen_cpu_device().parallelFor(blocks, {0, 0, cycles * kBlock}, compute);
    return OkStatus();
  }

 private:
  const Step& StepOf(int value) const { return steps_[value - first_step_]; }

  void ComputeBlocks(const Few<int>& needed, int64_t first, int64_t end, float* out) const {
    const TensorShape& whole = values_[needed.back()].shape;
    // Each needed value has a block of room, in whole cache lines.
    const int64_t room = (std::min(kBlock, end - first) + 15) / 16 * 16;
    Eigen::ArrayXf blocks(needed.size() * room);
    Few<const float*> place(needed.back() + 1);
    for (int64_t at = first; at < end; at += kBlock) {
      const int64_t count = std::min(kBlock, end - at);
      float* block = blocks.data();
      for (int i : needed) {
        const Value& value = values_[i];
        place[i] = block;
        if (!value.data) {
          const auto& [formula, x, y] = StepOf(i);
          formula->apply(i == needed.back() ? out + at : block, place[x], place[y], count);
        } else if (value.shape.num_elements() == whole.num_elements()) {
          place[i] = value.data + at;
        } else if (value.shape.num_elements() > 1) {
          Broadcast(value, whole).Read(at, count, block);
        } else if (at == first) {
          std::fill_n(block, count, *value.data);
        }
        block += room;
      }
    }
  }

  OpKernelContext* const context_;
  const std::vector<Step>& steps_;
  const int first_step_;
  Few<Value> values_;
  std::vector<Tensor> kept_;
};

class FusedElementwiseOp : public OpKernel {
 public:
  explicit FusedElementwiseOp(OpKernelConstruction* context) : OpKernel(context) {
    std::vector<string> ops;
    std::vector<int> operands;
    OP_REQUIRES_OK(context, context->GetAttr("N", &inputs_));
    OP_REQUIRES_OK(context, context->GetAttr("ops", &ops));
    OP_REQUIRES_OK(context, context->GetAttr("operands", &operands));
    const int variables = num_inputs() - inputs_;
    OP_REQUIRES(context, operands.size() == 2 * ops.size() && variables + num_outputs() == 1,
                errors::InvalidArgument("The attributes do not match."));
    for (int i = 0; i < ops.size(); ++i) {
      const auto [least, most] = std::minmax(operands[2 * i], operands[2 * i + 1]);
      OP_REQUIRES(context,
                  FormulaOf(ops[i]) && least >= (variables ? kVariable : 0) && most < inputs_ + i,
                  errors::InvalidArgument("Step ", i, " is not valid."));
      steps_.push_back(
          {FormulaOf(ops[i]), operands[2 * i] - kVariable, operands[2 * i + 1] - kVariable});
    }
    OP_REQUIRES(context, !variables || (steps_.back().x == 0 && !steps_.back().formula->broadcasts),
                errors::InvalidArgument("The last step has to update the variable."));
  }

  void Compute(OpKernelContext* context) override {
    Evaluation evaluation(context, steps_, inputs_);
    OP_REQUIRES_OK(context,
                   num_outputs() ? Give(context, evaluation) : Update(context, evaluation));
  }

 private:
  Status Give(OpKernelContext* context, Evaluation& evaluation) const {
    TF_RETURN_IF_ERROR(evaluation.FindShapes());
    Few<int> reusable(inputs_);
    absl::c_iota(reusable, 0);
    Tensor* out;
    TF_RETURN_IF_ERROR(
        context->forward_input_or_allocate_output(reusable, 0, evaluation.shape(), &out));
    return evaluation.Compute(evaluation.last(), static_cast<float*>(out->data()));
  }

  Status Update(OpKernelContext* context, Evaluation& evaluation) const {
    const ResourceHandle& handle = HandleFromInput(context, inputs_);
    core::RefCountPtr<Var> variable;
    if (const Status found = LookupResource(context, handle, &variable); !found.ok()) {
      return errors::FailedPrecondition("Could not find variable ", handle.name(), ". It may be ",
                                        "uninitialized or deleted: ", found.message());
    }
    mutex_lock lock(*variable->mu());
    Tensor* old = variable->tensor();
    if (old->dtype() != DT_FLOAT || !old->IsInitialized()) {
      return errors::InvalidArgument("The variable ", handle.name(), " holds no floats.");
    }
    evaluation.Set(0, *old);
    TF_RETURN_IF_ERROR(evaluation.FindShapes());
    if (old->RefCountIsOne()) {
      return evaluation.Compute(evaluation.last(), static_cast<float*>(old->data()));
    }
    // Another operator still reads the old value.
    Tensor fresh;
    TF_RETURN_IF_ERROR(context->allocate_temp(DT_FLOAT, old->shape(), &fresh));
    TF_RETURN_IF_ERROR(evaluation.Compute(evaluation.last(), static_cast<float*>(fresh.data())));
    *old = std::move(fresh);
    return OkStatus();
  }

  int inputs_;
  std::vector<Step> steps_;
};

REGISTER_KERNEL_BUILDER(Name(kFusedOp).Device(DEVICE_CPU), FusedElementwiseOp);

}  // namespace
}  // namespace tensorflow::fusion
