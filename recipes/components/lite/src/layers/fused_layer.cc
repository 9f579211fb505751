#include "tfbuild_vendor/src/layers/fused_layer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "xnnpack/allocator.h"
#include "xnnpack/hardware-config.h"
#include "xnnpack/math.h"
#include "xnnpack/operator.h"

namespace tfbuild {
namespace {

// Past this, a panel's weights outgrow the L2 cache, and XNNPACK's narrower panels do better.
constexpr size_t kLongestWindow = 2304;

// In cache lines. XNNPACK cannot see our weights when it judges whether threads would help.
constexpr size_t kFewWeights = 128;

Axis Along(const xnn_value& input, const xnn_value& output, int dimension, int window, int stride,
           int before, uint32_t flags) {
  Axis axis = {int(input.shape.dim[dimension]), int(output.shape.dim[dimension]), window, stride,
               before};
  if (flags & XNN_FLAG_TENSORFLOW_SAME_PADDING) {
    axis.before = std::max(0, (axis.output - 1) * stride + window - axis.input) / 2;
  }
  return axis;
}

size_t PaddedSize(const Axis& axis) {
  return std::max(axis.before + axis.input, (axis.output - 1) * axis.stride + axis.window);
}

bool IsFloatImage(const xnn_value& value) {
  return value.datatype == xnn_datatype_fp32 && value.shape.num_dims == 4 &&
         xnn_shape_multiply_all_dims(&value.shape) < INT32_MAX;
}

// XNNPACK has no field for a caller's data, so the node's parameters and the operator's context
// hold a pointer to the layer.
FusedLayer& LayerAt(const void* field) { return **static_cast<FusedLayer* const*>(field); }

}  // namespace

std::unique_ptr<FusedLayer> FusedLayer::For(const xnn_subgraph& graph, const xnn_node& node) {
  if (!node.num_inputs || node.num_outputs != 1) return nullptr;
  const xnn_value &input = graph.values[node.inputs[0]], &output = graph.values[node.outputs[0]];
  if (!IsFloatImage(input) || !IsFloatImage(output)) return nullptr;

  auto fused = std::make_unique<FusedLayer>();
  Layer& layer = fused->layer_;
  const auto convolve = [&](const auto& p) {
    layer.y = Along(input, output, 1, p.kernel_height, p.subsampling_height, p.input_padding_top,
                    node.flags);
    layer.x = Along(input, output, 2, p.kernel_width, p.subsampling_width, p.input_padding_left,
                    node.flags);
    return p.dilation_height == 1 && p.dilation_width == 1;
  };
  if (node.type == xnn_node_type_convolution_2d) {
    const auto& p = node.params.convolution_2d;
    if (!convolve(p) || p.groups != 1) return nullptr;
  } else if (node.type == xnn_node_type_depthwise_convolution_2d) {
    const auto& p = node.params.depthwise_convolution_2d;
    const bool has_kernel = p.kernel_width == 3 || p.kernel_width == 5 || p.kernel_width == 7;
    if (!convolve(p) || p.depth_multiplier != 1 || !has_kernel || layer.x.stride > 2) return nullptr;
    fused->kind_ = kDepthwise;
  } else if (node.type == xnn_node_type_max_pooling_2d) {
    const auto& p = node.params.pooling_2d;
    if (p.dilation_height != 1 || p.dilation_width != 1) return nullptr;
    layer.y = Along(input, output, 1, p.pooling_height, p.stride_height, p.padding_top, node.flags);
    layer.x = Along(input, output, 2, p.pooling_width, p.stride_width, p.padding_left, node.flags);
    fused->kind_ = kMaxPool;
  } else {
    return nullptr;
  }
  layer.batch = input.shape.dim[0];
  layer.input_channels = input.shape.dim[3];
  layer.channels = output.shape.dim[3];
  layer.run = layer.x.window * layer.input_channels;

  const float* constants[3] = {};
  for (uint32_t i = 1; i < node.num_inputs; i++) {
    const xnn_value& value = graph.values[node.inputs[i]];
    if (value.datatype != xnn_datatype_fp32 || !value.data) return nullptr;
    constants[i] = static_cast<const float*>(value.data);
  }
  if (!fused->ChooseKernels()) return nullptr;
  if (fused->kind_ != kMaxPool) fused->Pack(constants[1], constants[2]);
  if (fused->kind_ == kDense || fused->kind_ == kNarrow) fused->FindWindows();
  fused->inputs_ = {node.inputs[0]};
  fused->Clamp(node.activation.output_min, node.activation.output_max);
  return fused;
}

bool FusedLayer::ChooseKernels() {
  const bool avx512 = xnn_init_hardware_config()->use_x86_avx512f;
  const size_t channels = layer_.channels, widest = avx512 ? 16 : 8;
  // Few channels leave lanes empty, and long runs repay the adding up of each vector.
  if (kind_ == kDense && (channels < 8 || (channels < widest && layer_.run >= 128))) kind_ = kNarrow;
  const size_t across = kind_ == kNarrow ? layer_.run : channels;
  kernels_ = avx512 && across >= 16 ? &kAvx512 : &kAvx2;
  return across >= 8 && (kind_ != kDense || layer_.y.window * layer_.run <= kLongestWindow);
}

// Lays the weights out as layer.h describes.
void FusedLayer::Pack(const float* weights, const float* biases) {
  const size_t channels = layer_.channels, lanes = kernels_->lanes, run = layer_.run;
  const size_t window = layer_.y.window * (kind_ == kDepthwise ? layer_.x.window : run);
  const auto bias = [&](size_t channel) { return biases ? biases[channel] : 0; };
  std::vector<float> packed;
  for (size_t first = 0; first < channels; first = panels_.back().end) {
    if (kind_ == kNarrow) {
      const size_t count = channels - first >= 4 ? 4 : 1;
      panels_.push_back({first, first + count, packed.size()});
      for (size_t i = 0; i < lanes; i++) packed.push_back(i < count ? bias(first + i) : 0);
      for (size_t row = 0; row < window; row += run) {
        for (size_t done = 0; done < run; done += lanes) {
          const size_t start = std::min(done, run - lanes);
          for (size_t c = first; c < first + count; c++) {
            for (size_t at = start; at < start + lanes; at++) {
              packed.push_back(at < done ? 0 : weights[c * window + row + at]);
            }
          }
        }
      }
      continue;
    }
    // Panels of about equal width.
    const size_t left = divide_round_up(channels - first, lanes);
    const size_t widest = kind_ == kDense ? kernels_->panel_vectors : 1;
    const size_t vectors = divide_round_up(left, divide_round_up(left, widest));
    panels_.push_back({first, std::min(channels, first + vectors * lanes), packed.size()});
    packed.resize(packed.size() + (1 + window) * vectors * lanes);
    for (size_t i = 0; i < vectors * lanes; i++) {
      const size_t c = std::min(first + i / lanes * lanes, channels - lanes) + i % lanes;
      float* column = &packed[panels_.back().weights + i];
      column[0] = bias(c);
      for (size_t at = 0; at < window; at++) {
        column[(1 + at) * vectors * lanes] =
            weights[kind_ == kDense ? c * window + at : at * channels + c];
      }
    }
  }
  weights_.resize(divide_round_up(packed.size(), 16));
  std::memcpy(weights_.data(), packed.data(), packed.size() * sizeof(float));
  layer_.weights = weights_.data()->numbers;
}

void FusedLayer::FindWindows() {
  const Axis &y = layer_.y, &x = layer_.x;
  const size_t height = PaddedSize(y), width = PaddedSize(x);
  if (height * width != size_t(y.input) * x.input) padded_height_ = height;
  layer_.pitch = width * layer_.input_channels;
  for (size_t row = 0; row < layer_.batch * y.output; row++) {
    const size_t start = (row / y.output * height + row % y.output * y.stride) * layer_.pitch;
    for (int column = 0; column < x.output; column++) {
      starts_.push_back(start + column * x.stride * layer_.input_channels);
    }
  }
  layer_.starts = starts_.data();
}

void FusedLayer::Clamp(float least, float most) {
  if (least != -INFINITY) steps_.push_back({Step::kAtLeast, least});
  if (most != INFINITY) steps_.push_back({Step::kAtMost, most});
}

void FusedLayer::Append(Step::Kind kind) { steps_.push_back({kind}); }

void FusedLayer::Append(Step::Kind kind, const float* constants, size_t count) {
  std::vector<float>& each = constants_.emplace_back(channels());
  for (size_t i = 0; i < each.size(); i++) each[i] = constants[i % count];
  steps_.push_back({kind, 0, each.data(), 0, channels()});
}

void FusedLayer::Append(Step::Kind kind, const xnn_value& tensor) {
  inputs_.push_back(tensor.id);
  steps_.push_back({kind, 0, nullptr, tensor.shape.dim[3], tensor.shape.dim[3]});
}

xnn_node FusedLayer::Node(uint32_t output) {
  layer_.steps = steps_.data();
  layer_.step_count = steps_.size();
  xnn_node node = {};
  node.type = xnn_node_type_convolution_2d;
  node.num_inputs = std::copy(inputs_.begin(), inputs_.end(), node.inputs) - node.inputs;
  node.num_outputs = 1;
  node.outputs[0] = output;
  FusedLayer* self = this;
  std::memcpy(&node.params, &self, sizeof(self));
  node.create = [](const xnn_node* node, const xnn_value*, size_t, xnn_operator_data* data,
                   xnn_code_cache*, xnn_weights_cache_t) {
    auto* op = static_cast<xnn_operator_t>(xnn_allocate_zero_simd_memory(sizeof(xnn_operator)));
    if (!op) return xnn_status_out_of_memory;
    op->type = xnn_operator_type_convolution_nhwc_f32;
    std::memcpy(&op->context, &node->params, sizeof(self));
    data->operator_objects[0] = op;
    data->is_small &= LayerAt(&op->context).weights_.size() < kFewWeights;
    return xnn_status_success;
  };
  // Lite makes a new runtime for new sizes, so the shapes are the ones that it defined.
  node.reshape = [](xnn_operator_data* data, xnn_value*, size_t, pthreadpool_t pool) {
    LayerAt(&data->operator_objects[0]->context).Schedule(*data, pthreadpool_get_threads_count(pool));
    return xnn_status_success;
  };
  node.setup = [](const xnn_operator_data* data, const xnn_value* values, size_t, pthreadpool_t) {
    LayerAt(&data->operator_objects[0]->context).Connect(*data, values);
    return xnn_status_success;
  };
  return node;
}

void FusedLayer::Schedule(xnn_operator_data& data, size_t threads) {
  compute_parameters* stage = data.operator_objects[0]->compute;
  const auto add = [&](size_t tasks, pthreadpool_task_1d_t task) {
    stage->type = xnn_parallelization_type_1d;
    stage->task_1d = task;
    stage++->range[0] = tasks;
  };
  if (padded_height_) {
    data.workspace_size = layer_.batch * padded_height_ * layer_.pitch * sizeof(float);
    data.workspace_alignment = sizeof(CacheLine);
    add(layer_.batch * padded_height_, [](void* field, size_t row) { LayerAt(field).PadRow(row); });
  }
  size_t tasks = layer_.batch * layer_.y.output;
  if (!starts_.empty()) {
    // A multiple of every tile's height, and more where a pixel is little work.
    const size_t work = layer_.y.window * layer_.run * layer_.channels;
    pixels_per_task_ = 48 * std::clamp<size_t>(2048 / work, 1, 4);
    tasks = divide_round_up(starts_.size(), pixels_per_task_);
    panels_per_task_ = threads > 1 && tasks < 4 * threads ? 1 : panels_.size();
    tasks *= panels_.size() / panels_per_task_;
  }
  add(tasks, [](void* field, size_t task) { LayerAt(field).Run(task); });
}

void FusedLayer::Connect(const xnn_operator_data& data, const xnn_value* values) {
  const uint32_t* input = data.inputs;
  unpadded_ = static_cast<const float*>(values[*input++].data);
  padded_ = static_cast<float*>(data.workspace);
  layer_.input = padded_height_ ? padded_ : unpadded_;
  layer_.output = static_cast<float*>(values[data.outputs[0]].data);
  for (Step& step : steps_) {
    if (step.stride) step.data = static_cast<const float*>(values[*input++].data);
  }
  data.operator_objects[0]->state = xnn_run_state_ready;
}

void FusedLayer::PadRow(size_t row) const {
  float *at = padded_ + row * layer_.pitch, *end = at + layer_.pitch;
  const int y = int(row % padded_height_) - layer_.y.before;
  if (y >= 0 && y < layer_.y.input) {
    const size_t count = layer_.x.input * layer_.input_channels;
    at = std::fill_n(at, layer_.x.before * layer_.input_channels, 0.f);
    at = std::copy_n(unpadded_ + (row / padded_height_ * layer_.y.input + y) * count, count, at);
  }
  std::fill(at, end, 0.f);
}

void FusedLayer::Run(size_t task) const {
  if (kind_ == kDepthwise) return kernels_->depthwise(layer_, task);
  if (kind_ == kMaxPool) return kernels_->max_pool(layer_, task);
  const size_t groups = panels_.size() / panels_per_task_, pixel = task / groups * pixels_per_task_;
  const size_t end = std::min(pixel + pixels_per_task_, starts_.size());
  for (size_t i = 0; i < panels_per_task_; i++) {
    const Panel& panel = panels_[task % groups + i];
    (kind_ == kDense ? kernels_->dense : kernels_->narrow)(layer_, panel, pixel, end);
  }
}

}  // namespace tfbuild
