#include "tfbuild_vendor/src/training/kernels.h"

#include "tensorflow/core/platform/cpu_info.h"
#include "tensorflow/tsl/util/onednn_threadpool.h"
#include "tfbuild_vendor/src/training/channels.h"
#include "tfbuild_vendor/src/training/filter_gradient.h"
#include "tfbuild_vendor/src/training/multiply.h"

namespace tensorflow::own {
namespace {

using tfbuild::Index;
using tfbuild::Stride;

// Our loops are for AVX2. Where the CPU has more, or the profile less, oneDNN's own choice wins.
bool Suits(OpKernelContext* context) {
#if defined(__AVX2__) && defined(__FMA__)
  static const bool has_more = port::TestCPUFeature(port::CPUFeature::AVX512F);
  return !has_more && context->input_dtype(0) == DT_FLOAT;
#else
  return false;
#endif
}

// oneDNN is faster on vectors, on very few columns, and where all three sizes are large.
bool SuitsProduct(Index height, Index width, Index depth) {
  return height > 1 && width >= 12 && depth > 0 && std::min({height, width, depth}) <= 256;
}

tfbuild::Workers WorkersOf(OpKernelContext* context) {
  auto* pool = context->device()->tensorflow_cpu_worker_threads()->workers->AsEigenThreadPool();
  const int count = pool->NumThreads();
  return {count, [pool, count](int jobs, const std::function<void(int)>& job) {
            if (jobs == 1) return job(0);
            tfbuild::ShareJobs(pool, count, jobs, [&](int i, int) { job(i); });
          }};
}

const float* Input(OpKernelContext* context, int i) {
  return context->input(i).flat<float>().data();
}

// Null if that failed, which the context then reports.
float* Output(OpKernelContext* context, int i, const TensorShape& shape) {
  Tensor* tensor;
  const Status status = context->allocate_output(i, shape, &tensor);
  if (!status.ok()) context->SetStatus(status);
  return status.ok() ? tensor->flat<float>().data() : nullptr;
}

tfbuild::Channels ChannelsOf(const Tensor& x, TensorFormat format) {
  const Index count = GetTensorDim(x, format, 'C'), each = x.NumElements() / count;
  if (format == FORMAT_NHWC) return {each, count, 1};
  return {x.dim_size(0), count, each / x.dim_size(0)};
}

// An operand of an einsum, or its result.
struct Labelled {
  const Labels& labels;
  TensorShape shape;

  int AxisOf(int label) const { return absl::c_find(labels, label) - labels.begin(); }
  bool Has(int label) const { return AxisOf(label) < labels.size(); }
  Index SizeOf(int label) const { return shape.dim_size(AxisOf(label)); }

  Index SizeOf(const Labels& group) const {
    Index size = 1;
    for (int label : group) size *= SizeOf(label);
    return size;
  }

  tfbuild::Offsets Along(const Labels& group) const {
    std::vector<Stride> axes;
    for (int label : group) {
      axes.push_back(
          {SizeOf(label), SizeOf(Labels(labels.begin() + AxisOf(label) + 1, labels.end()))});
    }
    return tfbuild::Along(axes);
  }
};

bool HasRepeats(Labels labels) {
  absl::c_sort(labels);
  return absl::c_adjacent_find(labels) != labels.end();
}

}  // namespace

bool MatMul(OpKernelContext* context, bool transpose_a, bool transpose_b,
            const std::vector<string>& fused) {
  const Tensor &a = context->input(0), &b = context->input(1);
  const Index height = a.dim_size(transpose_a), width = b.dim_size(!transpose_b);
  if (!Suits(context) || !SuitsProduct(height, width, b.dim_size(transpose_b))) return false;
  if (fused.size() > 1 && fused[1] != "Relu") return false;
  const auto matrix = [](const Tensor& tensor, bool transpose) {
    auto stored =
        tfbuild::RowMajor(tensor.flat<float>().data(), tensor.dim_size(0), tensor.dim_size(1));
    return transpose ? Transposed(std::move(stored)) : std::move(stored);
  };
  if (float* out = Output(context, 0, {height, width})) {
    Multiply(WorkersOf(context), matrix(a, transpose_a), matrix(b, transpose_b),
             tfbuild::RowMajor(out, height, width),
             {fused.empty() ? nullptr : Input(context, 2), fused.size() > 1});
  }
  return true;
}

bool Einsum(OpKernelContext* context, const OperandLabels& inputs, const Labels& output) {
  if (!Suits(context) || inputs.size() != 2 || output.empty()) return false;
  if (HasRepeats(inputs[0]) || HasRepeats(inputs[1]) || HasRepeats(output)) return false;
  // The result's last axis has to be among the columns, which come from b.
  const int right = absl::c_linear_search(inputs[1], output.back()), left = 1 - right;
  const Labelled a = {inputs[left], context->input(left).shape()};
  const Labelled b = {inputs[right], context->input(right).shape()};
  Labelled c = {output};
  if (a.Has(output.back()) || !a.shape.num_elements() || !b.shape.num_elements()) return false;
  for (int label : a.labels) {
    if (b.Has(label) ? a.SizeOf(label) != b.SizeOf(label) : !c.Has(label)) return false;
  }
  Labels batches, rows, columns, depth;
  for (int label : b.labels) {
    if (!a.Has(label) && !c.Has(label)) return false;
    if (!c.Has(label)) depth.push_back(label);
  }
  for (int label : output) {
    if (!a.Has(label) && !b.Has(label)) return false;
    (!b.Has(label) ? rows : a.Has(label) ? batches : columns).push_back(label);
    if (!c.shape.AddDimWithStatus((a.Has(label) ? a : b).SizeOf(label)).ok()) return false;
  }
  if (!SuitsProduct(c.SizeOf(rows), c.SizeOf(columns), b.SizeOf(depth))) return false;
  if (float* out = Output(context, 0, c.shape)) {
    tfbuild::Multiply(WorkersOf(context),
                      {Input(context, left), a.Along(rows), a.Along(depth), a.Along(batches)},
                      {Input(context, right), b.Along(depth), b.Along(columns), b.Along(batches)},
                      {out, c.Along(rows), c.Along(columns), c.Along(batches)});
  }
  return true;
}

bool FilterGradient(OpKernelContext* context, TensorFormat format, const TensorShape& filter,
                    bool is_depthwise, Movement movement) {
  const Tensor &images = context->input(0), &gradient = context->input(2);
  if (!Suits(context) || format != FORMAT_NHWC || images.dims() != 4 || filter.dims() != 4) {
    return false;
  }
  const auto window = [&](int axis) -> tfbuild::Window {
    return {images.dim_size(1 + axis), movement.outputs[2 + axis], filter.dim_size(axis),
            movement.strides[axis],    movement.dilations[axis],   movement.padding[axis]};
  };
  const tfbuild::Convolution shape = {images.dim_size(0), images.dim_size(3), movement.outputs[1],
                                      window(0), window(1)};
  const bool is_grouped = filter.dim_size(2) != shape.in_channels;
  const bool is_expected = gradient.shape().IsSameSize(
      {shape.images, shape.down.outputs, shape.across.outputs, shape.out_channels});
  if (is_grouped || !is_expected || shape.out_channels < 12) return false;
  if (is_depthwise && shape.out_channels != shape.in_channels) return false;

  const tfbuild::Workers workers = WorkersOf(context);
  float* out = Output(context, 0, filter);
  if (!out) return true;
  if (is_depthwise) {
    DepthwiseFilterGradient(workers, shape, Input(context, 0), Input(context, 2), out);
  } else {
    Tensor padded;
    if (!context->allocate_temp(DT_FLOAT, {PaddedSize(shape)}, &padded).ok()) {
      context->SetStatus(errors::ResourceExhausted("No memory for a padded copy of the input."));
      return true;
    }
    tfbuild::FilterGradient(workers, shape, Input(context, 0), Input(context, 2), out,
                            padded.flat<float>().data());
  }
  if (float* bias =
          context->num_outputs() > 1 ? Output(context, 1, {shape.out_channels}) : nullptr) {
    SumChannels(workers, ChannelsOf(gradient, format), Input(context, 2), bias);
  }
  return true;
}

bool BatchNorm(OpKernelContext* context, TensorFormat format, float epsilon, bool relu, Tensor* y,
               void* mean, void* variance) {
  if (!Suits(context)) return false;
  Normalise(WorkersOf(context), ChannelsOf(*y, format), epsilon, relu, Input(context, 0),
            Input(context, 1), Input(context, 2), y->flat<float>().data(),
            static_cast<float*>(mean), static_cast<float*>(variance));
  return true;
}

bool BatchNormGradient(OpKernelContext* context, TensorFormat format, float epsilon, Tensor* dx,
                       void* dscale, void* doffset) {
  if (!Suits(context)) return false;
  NormaliseGradient(WorkersOf(context), ChannelsOf(*dx, format), epsilon, Input(context, 0),
                    Input(context, 1), Input(context, 2), Input(context, 3), Input(context, 4),
                    dx->flat<float>().data(), static_cast<float*>(dscale),
                    static_cast<float*>(doffset));
  return true;
}

}  // namespace tensorflow::own
