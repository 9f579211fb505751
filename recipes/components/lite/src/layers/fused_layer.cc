#include "tfbuild_vendor/src/layers/fused_layer.h"

#include <algorithm>
#include <cmath>

#include "xnnpack/hardware-config.h"
#include "xnnpack/math.h"

namespace tfbuild {
namespace {

// Past this, a panel's weights outgrow the L2 cache, and XNNPACK's narrower panels do better.
constexpr size_t kLongestWindow = 2304;

bool IsFloatImage(const xnn_value& value) {
  return value.datatype == xnn_datatype_fp32 && value.shape.num_dims == 4;
}

std::vector<CacheLine> RoomFor(size_t floats) {
  return std::vector<CacheLine>(divide_round_up(floats * sizeof(float), sizeof(CacheLine)));
}

}  // namespace

std::unique_ptr<FusedLayer> FusedLayer::For(const xnn_subgraph& graph, const xnn_node& node,
                                            PackedWeights& weights) {
  Layer layer = {};
  if (node.type == xnn_node_type_fully_connected || !Measure(graph, node, layer) ||
      !IsFloatImage(graph.values[node.inputs[0]]) || !IsFloatImage(graph.values[node.outputs[0]])) {
    return nullptr;
  }
  const float* constants[3] = {};
  for (uint32_t i = 1; i < node.num_inputs; i++) {
    const xnn_value& value = graph.values[node.inputs[i]];
    if (value.datatype != xnn_datatype_fp32 || !value.data) return nullptr;
    constants[i] = static_cast<const float*>(value.data);
  }
  auto fused = std::make_unique<FusedLayer>();
  fused->layer_ = layer;
  if (node.type == xnn_node_type_depthwise_convolution_2d) fused->kind_ = kDepthwise;
  if (node.type == xnn_node_type_max_pooling_2d) fused->kind_ = kMaxPool;
  if (!fused->ChooseKernels()) return nullptr;
  if (fused->kind_ != kMaxPool) {
    fused->packed_ = &weights.Find(kFloatPanels, constants[1], constants[2],
                                   [&] { return fused->Pack(constants[1], constants[2]); });
    fused->layer_.weights = reinterpret_cast<const float*>(fused->packed_->weights.data());
    fused->weight_bytes_ = fused->packed_->weights.size() * sizeof(CacheLine);
  }
  if (fused->kind_ == kDense || fused->kind_ == kNarrow) fused->padding_.Arrange(fused->layer_);
  fused->inputs_ = {node.inputs[0]};
  fused->Clamp(node.activation.output_min, node.activation.output_max);
  return fused;
}

bool FusedLayer::ChooseKernels() {
  const bool avx512 = xnn_init_hardware_config()->use_x86_avx512f;
  const size_t channels = layer_.channels, widest = avx512 ? 16 : 8;
  // Few channels leave lanes empty, and long runs repay the adding up of each vector.
  if (kind_ == kDense && (channels < 8 || (channels < widest && layer_.run >= 128)))
    kind_ = kNarrow;
  const size_t across = kind_ == kNarrow ? layer_.run : channels;
  kernels_ = avx512 && across >= 16 ? &kAvx512 : &kAvx2;
  return across >= 8 && (kind_ != kDense || layer_.y.window * layer_.run <= kLongestWindow);
}

FusedLayer::Packed FusedLayer::Pack(const float* weights, const float* biases) const {
  if (kind_ == kNarrow) return PackNarrow(weights, biases);
  const bool dense = kind_ == kDense;
  const size_t channels = layer_.channels, lanes = kernels_->lanes;
  const size_t window = layer_.y.window * (dense ? layer_.run : layer_.x.window);
  Packed packed = {RoomFor((1 + window) * round_up(channels, lanes)),
                   Panels(channels, lanes, dense ? kernels_->panel_vectors : 1)};
  float *const start = reinterpret_cast<float*>(packed.weights.data()), *at = start;
  for (Panel& panel : packed.panels) {
    panel.weights = at - start;
    at = PackPanel(panel, channels, lanes, window, biases, weights, dense ? window : 1,
                   dense ? 1 : channels, at);
  }
  return packed;
}

// Lays the weights out as layer.h describes.
FusedLayer::Packed FusedLayer::PackNarrow(const float* weights, const float* biases) const {
  const size_t channels = layer_.channels, lanes = kernels_->lanes, run = layer_.run;
  const size_t window = layer_.y.window * run;
  Packed packed = {RoomFor(channels * (lanes + layer_.y.window * round_up(run, lanes)))};
  float *const start = reinterpret_cast<float*>(packed.weights.data()), *to = start;
  for (size_t first = 0; first < channels; first = packed.panels.back().end) {
    const size_t count = channels - first >= 4 ? 4 : 1;
    packed.panels.push_back({first, first + count, size_t(to - start)});
    if (biases) std::copy_n(biases + first, count, to);
    to += lanes;
    for (size_t row = 0; row < window; row += run) {
      for (size_t done = 0; done < run; done += lanes) {
        const size_t from = std::min(done, run - lanes);
        for (size_t c = first; c < first + count; c++) {
          for (size_t at = from; at < from + lanes; at++) {
            *to++ = at < done ? 0 : weights[c * window + row + at];
          }
        }
      }
    }
  }
  return packed;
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

OwnNode::Plan FusedLayer::Schedule(size_t threads) {
  if (!padding_.pixels()) return {0, layer_.batch * layer_.y.output, 0};
  // A multiple of every tile's height, and more where a pixel is little work.
  const size_t work = layer_.y.window * layer_.run * layer_.channels;
  pixels_per_task_ = 48 * std::clamp<size_t>(2048 / work, 1, 4);
  const size_t tasks = divide_round_up(padding_.pixels(), pixels_per_task_);
  const size_t panels = packed_->panels.size();
  panels_per_task_ = threads > 1 && tasks < 4 * threads ? 1 : panels;
  const size_t rows = padding_.has_padding() ? layer_.batch * padding_.height() : 0;
  return {rows, tasks * panels / panels_per_task_, rows * layer_.pitch * sizeof(float)};
}

void FusedLayer::Connect(const xnn_value* values, void* output, void* workspace) {
  const uint32_t* input = inputs_.data();
  unpadded_ = static_cast<const float*>(values[*input++].data);
  padded_ = static_cast<float*>(workspace);
  layer_.input = padding_.has_padding() ? padded_ : unpadded_;
  layer_.output = static_cast<float*>(output);
  layer_.steps = steps_.data();
  layer_.step_count = steps_.size();
  for (Step& step : steps_) {
    if (step.stride) step.data = static_cast<const float*>(values[*input++].data);
  }
}

void FusedLayer::Prepare(size_t row) const {
  padding_.WriteRow(layer_, row, unpadded_, padded_, 0.f,
                    std::copy_n<const float*, size_t, float*>);
}

void FusedLayer::Run(size_t, size_t task) const {
  if (kind_ == kDepthwise) return kernels_->depthwise(layer_, task);
  if (kind_ == kMaxPool) return kernels_->max_pool(layer_, task);
  const size_t groups = packed_->panels.size() / panels_per_task_;
  const size_t pixel = task / groups * pixels_per_task_;
  const size_t end = std::min(pixel + pixels_per_task_, padding_.pixels());
  for (size_t i = 0; i < panels_per_task_; i++) {
    const Panel& panel = packed_->panels[task % groups + i];
    (kind_ == kDense ? kernels_->dense : kernels_->narrow)(layer_, panel, pixel, end);
  }
}

}  // namespace tfbuild
