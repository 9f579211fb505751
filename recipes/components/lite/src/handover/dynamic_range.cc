// Layers with float inputs and integer weights. src/loading has left only symmetric ones.
#include <algorithm>
#include <cmath>

#include "tfbuild_vendor/src/handover/node.h"
#include "tfbuild_vendor/src/kernels/kernels.h"

namespace tfbuild::handover {
namespace {

// By TfLiteFusedActivation.
constexpr struct {
  float least, most;
} kBounds[] = {{-INFINITY, INFINITY}, {0, INFINITY}, {-1, 1}, {0, 6}};

bool AreUsable(const float* scales, size_t count) {
  return std::all_of(scales, scales + count,
                     [](float one) { return std::isnormal(one) && one > 0; });
}

const TfLiteAffineQuantization& Affine(const TfLiteTensor& tensor) {
  return *static_cast<const TfLiteAffineQuantization*>(tensor.quantization.params);
}

}  // namespace

bool Node::FitsLayer(TfLiteFusedActivation activation, int biases) const {
  if (biases < node_.inputs->size && node_.inputs->data[biases] >= 0 &&
      (Input(biases).type != kTfLiteFloat32 || Input(biases).allocation_type != kTfLiteMmapRo)) {
    return false;
  }
  return delegation_.takes_int8 && size_t(activation) < std::size(kBounds) && Knows(Input(0)) &&
         Output().type == kTfLiteFloat32;
}

bool Node::Has8BitWeights() const {
  const TfLiteTensor& weights = Input(1);
  if (weights.allocation_type != kTfLiteMmapRo || weights.sparsity ||
      weights.quantization.type != kTfLiteAffineQuantization) {
    return false;
  }
  return AreUsable(Affine(weights).scale->data, Affine(weights).scale->size);
}

uint32_t Node::Biases(int at) {
  return at < node_.inputs->size && node_.inputs->data[at] >= 0 ? In(at).id : XNN_INVALID_VALUE_ID;
}

const float* Node::EachChannel(const float* scales, size_t count, size_t channels) {
  return count == channels ? scales : delegation_.scales.emplace_back(channels, *scales).data();
}

uint32_t Node::WeightsWith8Bits() {
  const TfLiteFloatArray& scales = *Affine(Input(1)).scale;
  Value weights = In(1);
  Check(xnn_define_channelwise_quantized_tensor_value(
      graph_, xnn_datatype_qcint8, EachChannel(scales.data, scales.size, weights.shape[0]),
      weights.shape.size(), 0, weights.shape.data(), Input(1).data.raw, XNN_INVALID_VALUE_ID, 0,
      &weights.id));
  return weights.id;
}

uint32_t Node::Rounded(const Value& input, size_t axes_per_scale) {
  uint32_t id = XNN_INVALID_VALUE_ID;
  Check(xnn_define_dynamically_quantized_tensor_value(graph_, xnn_datatype_qdint8,
                                                      input.shape.size(), axes_per_scale,
                                                      input.shape.data(), id, 0, &id));
  Check(xnn_define_unary(graph_, xnn_unary_convert, nullptr, input.id, id, 0));
  return id;
}

void Node::Dense(const TfLiteFullyConnectedParams& options, size_t depth, uint32_t weights,
                 uint32_t biases) {
  Shape rows = Out(0).shape;
  rows.back() = depth;
  const auto [least, most] = kBounds[options.activation];
  Check(xnn_define_fully_connected(graph_, least, most, Rounded(Reshaped(In(0), rows), 1), weights,
                                   biases, Out(0).id, 0));
}

bool Node::DenseWith4Bits() {
  const auto& options = OptionsOf<Dense4BitOptions>(node_);
  const Quantized& weights = options.weights;
  if (!FitsLayer(options.dense.activation, 1)) return false;
  if (!options.bfloat16_scales && !AreUsable(weights.scales, weights.groups)) return false;
  if (!graph_) return true;
  const Shape shape = {size_t(options.channels), size_t(options.depth)};
  uint32_t id = XNN_INVALID_VALUE_ID;
  Check(options.bfloat16_scales ? xnn_define_blockwise_quantized_tensor_value(
                                      graph_, xnn_datatype_qbint4, 8, options.bfloat16_scales, 2, 0,
                                      weights.run, shape.data(), weights.data, id, 0, &id)
                                : xnn_define_channelwise_quantized_tensor_value_v2(
                                      graph_, xnn_datatype_qcint4, 8,
                                      EachChannel(weights.scales, weights.groups, shape[0]), 2, 0,
                                      shape.data(), weights.data, id, 0, &id));
  Dense(options.dense, shape[1], id, Biases(1));
  return true;
}

bool Node::DenseWith8Bits() {
  const auto& options = Options<TfLiteFullyConnectedParams>();
  if (!FitsLayer(options.activation, 2) || !Has8BitWeights() || options.weights_format)
    return false;
  if (graph_) Dense(options, In(1).shape[1], WeightsWith8Bits(), Biases(2));
  return true;
}

bool Node::ConvolutionWith8Bits() {
  const auto& options = Options<TfLiteConvParams>();
  const Shape weights = In(1).shape;
  if (!FitsLayer(options.activation, 2) || !Has8BitWeights() || In(0).shape[3] != weights[3]) {
    return false;
  }
  if (!graph_) return true;
  const auto [least, most] = kBounds[options.activation];
  Check(xnn_define_convolution_2d(
      graph_, 0, 0, 0, 0, weights[1], weights[2], options.stride_height, options.stride_width,
      options.dilation_height_factor, options.dilation_width_factor, 1, weights[3], weights[0],
      least, most, Rounded(In(0), 3), WeightsWith8Bits(), Biases(2), Out(0).id,
      options.padding == kTfLitePaddingSame ? XNN_FLAG_TENSORFLOW_SAME_PADDING : 0));
  return true;
}

}  // namespace tfbuild::handover
