#include "tfbuild_vendor/src/loading/rewrite.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tfbuild_vendor/src/loading/forms.h"

namespace tfbuild {
namespace {

constexpr int kBool = 1 << kTfLiteBool, kInt16 = 1 << kTfLiteInt16;
constexpr int kQuantized = 1 << kTfLiteInt8 | kInt16;

// The types that an operator's kernel lacks or gets wrong. Those go through floats.
const std::map<int, int> kLackingTypes = {
    {kTfLiteBuiltinDiv, kQuantized},
    {kTfLiteBuiltinDynamicUpdateSlice, kInt16},
    {kTfLiteBuiltinEqual, kInt16},
    {kTfLiteBuiltinGatherNd, kBool},
    {kTfLiteBuiltinGelu, kInt16},
    {kTfLiteBuiltinGreater, kInt16},
    {kTfLiteBuiltinGreaterEqual, kInt16},
    {kTfLiteBuiltinHardSwish, kInt16},
    {kTfLiteBuiltinLess, kInt16},
    {kTfLiteBuiltinLessEqual, kInt16},
    {kTfLiteBuiltinLog, kQuantized},
    {kTfLiteBuiltinNeg, kQuantized},
    {kTfLiteBuiltinNotEqual, kInt16},
    {kTfLiteBuiltinPad, kBool},
    {kTfLiteBuiltinPadv2, kBool},
    {kTfLiteBuiltinPrelu, kInt16},
    {kTfLiteBuiltinReduceProd, kQuantized},
    {kTfLiteBuiltinRsqrt, kInt16},
    {kTfLiteBuiltinSpaceToDepth, kInt16},
    {kTfLiteBuiltinSqrt, kQuantized},
    {kTfLiteBuiltinSquaredDifference, kInt16},
    {kTfLiteBuiltinSum, kInt16},
    {kTfLiteBuiltinTile, kInt16},
};

// Where a layer has its input, weights and biases, and along which axis its kernel takes scales.
struct Layer {
  size_t input, weights, biases;
  int axis;
};
const std::map<int, Layer> kLayers = {
    {kTfLiteBuiltinBatchMatmul, {0, 1, 2, -1}},    {kTfLiteBuiltinConv2d, {0, 1, 2, 0}},
    {kTfLiteBuiltinDepthwiseConv2d, {0, 1, 2, 3}}, {kTfLiteBuiltinFullyConnected, {0, 1, 2, 0}},
    {kTfLiteBuiltinTransposeConv, {2, 1, 3, 0}},
};

bool IsSymmetric(const Quantized& numbers) {
  const auto is_zero = [](int zero_point) { return zero_point == 0; };
  return numbers.is_signed && numbers.bits <= 8 &&
         std::all_of(numbers.zero_points, numbers.zero_points + numbers.groups, is_zero);
}

// Has `add` compute floats in place of the node's output.
template <typename Add>
void WithFloatOutput(Graph& graph, Node& node, Add add) {
  const int output = node.outputs[0];
  if (graph[output].type == kTfLiteFloat32) return add();
  const int floats = node.outputs[0] = graph.NewTensor(kTfLiteFloat32, output);
  add();
  FromFloats(graph, floats, output);
}

void ThroughFloats(Graph& graph, Node node) {
  const bool compares =
      graph[node.outputs[0]].type == kTfLiteBool && graph[node.input(0)].type != kTfLiteBool;
  const size_t count = node.code() == kTfLiteBuiltinGatherNd ? 1 : node.inputs.size();
  for (size_t i = 0; i < count; i++) node.inputs[i] = AsFloats(graph, node.inputs[i]);
  if (compares) return graph.Add(std::move(node));
  WithFloatOutput(graph, node, [&] { graph.Add(std::move(node)); });
}

// A quantised bias has the scale of the input times that of the weights, whatever it says itself.
int FloatBiases(Graph& graph, int biases, float input_scale, const Quantized& weights) {
  const TfLiteTensor from = graph[biases];
  if (!graph.IsConstant(biases) || (from.type != kTfLiteInt32 && from.type != kTfLiteInt64)) {
    return biases;
  }
  const size_t width = from.type == kTfLiteInt64 ? 8 : 4;
  const int made = graph.NewIndex();
  auto* floats = static_cast<float*>(graph.MakeConstant(made, kTfLiteFloat32, graph.Shape(biases)));
  for (size_t i = 0; i < from.bytes / width; i++) {
    int64_t wide;
    if (width == 8) std::memcpy(&wide, from.data.raw + i * width, width);
    floats[i] = double(width == 8 ? wide : from.data.i32[i]) * input_scale *
                weights.scales[i % weights.groups];
  }
  return made;
}

// False if XNNPACK has no kernel for these weights.
bool AddDense4Bit(Graph& graph, const Node& node, const Packed& weights) {
  const Quantized& numbers = weights.numbers;
  const auto* dense = static_cast<const TfLiteFullyConnectedParams*>(node.options.get());
  const int biases = node.input(2);
  const bool blocks = weights.axis < 0;
  if (weights.shape.size() != 2 || weights.shape[1] % 2 || weights.axis > 0 || numbers.bits > 4 ||
      (blocks && numbers.run % 32) || dense->activation > kTfLiteActRelu6 ||
      graph[node.outputs[0]].type != kTfLiteFloat32 ||
      (biases >= 0 && graph[biases].type != kTfLiteFloat32)) {
    return false;
  }
  std::vector<uint16_t> short_scales;
  for (size_t i = 0; blocks && i < numbers.groups; i++) {
    // XNNPACK takes only positive ones. The quantiser has rounded them to bfloat16 already.
    if (!(numbers.scales[i] >= 0)) return false;
    const float scale = std::max(numbers.scales[i], 1e-30f);
    uint32_t bits;
    std::memcpy(&bits, &scale, sizeof(bits));
    short_scales.push_back((bits + 0x8000) >> 16);
  }
  Node made = {&kDense4Bit, {node.inputs[0]}, node.outputs};
  if (biases >= 0) made.inputs.push_back(biases);
  graph.Add(
      std::move(made),
      Dense4BitOptions{*dense, AsUnsigned4Bit(graph, numbers), weights.shape[0], weights.shape[1],
                       blocks ? graph.Own(std::move(short_scales)).data() : nullptr});
  return true;
}

// Whether Lite's kernel is right for float inputs and these weights as int8.
bool TakesInt8Weights(const Graph& graph, const Node& node, const Packed& weights) {
  const std::vector<int> input = graph.Shape(node.input(0));
  const bool in_groups =
      input.empty() || weights.shape.empty() || input.back() != weights.shape.back();
  return IsSymmetric(weights.numbers) && weights.axis == 0 &&
         (node.code() == kTfLiteBuiltinFullyConnected ||
          (node.code() == kTfLiteBuiltinConv2d && !in_groups));
}

void AddLayer(Graph& graph, Node node, const Layer& layer) {
  const int input = node.input(layer.input), biases = node.input(layer.biases);
  const TfLiteType type = graph[input].type;
  const std::optional<Packed> weights = graph.Integers(node.input(layer.weights));
  // Lite's int16 kernels either are slow, or overflow 32 bits. Its plain ones stay for comparisons.
  const bool exact =
      graph.file.resolver.GetDelegateCreators().empty() && graph[biases].type == kTfLiteInt64;
  const bool wide = type == kTfLiteInt16 && graph.HasOneScale(input) && !exact &&
                    (biases < 0 || (weights && graph.IsConstant(biases)));
  const bool odd_scales =
      weights && weights->numbers.groups > 1 && (weights->axis < 0 || weights->axis != layer.axis);
  if (type != kTfLiteFloat32 && (wide || odd_scales)) {
    if (biases >= 0) {
      node.inputs[layer.biases] =
          FloatBiases(graph, biases, graph[input].params.scale, weights->numbers);
    }
    return ThroughFloats(graph, std::move(node));
  }
  // Old converters stored int8 weights as uint8, and Lite's kernels still read them so.
  if (weights && graph[node.inputs[layer.weights]].type != kTfLiteUInt8) {
    int& index = node.inputs[layer.weights];
    if (type != kTfLiteFloat32) {
      if (graph.packed.count(index)) index = AsInt8(graph, index);
    } else if (node.code() == kTfLiteBuiltinFullyConnected && IsSymmetric(weights->numbers) &&
               AddDense4Bit(graph, node, *weights)) {
      return;
    } else {
      // Lite's convolution takes equal scales for a single one, and then finds none.
      index = TakesInt8Weights(graph, node, *weights) ? AsInt8(graph, index, true)
                                                      : AsFloats(graph, index);
    }
  }
  graph.Add(std::move(node));
}

// False where Lite's kernel only has rows to copy.
bool AddEmbedding(Graph& graph, Node& node) {
  const int ids = node.input(0), output = node.outputs[0];
  const std::optional<Packed> table = graph.Integers(node.input(1));
  if (!table || table->shape.empty() || graph[node.inputs[1]].type == kTfLiteUInt8 ||
      (graph[ids].type != kTfLiteInt32 && graph[ids].type != kTfLiteInt64) ||
      (graph[node.inputs[1]].type == graph[output].type && table->numbers.groups == 1)) {
    return false;
  }
  const std::vector<int>& shape = graph.Own(table->shape);
  WithFloatOutput(graph, node, [&] {
    graph.Add({&kEmbedding, {ids}, node.outputs},
              EmbeddingOptions{table->numbers, shape.data(), int(shape.size())});
  });
  return true;
}

// Whether its kernel would abort on these scales, or leave its output unwritten.
bool HasOddScales(const Graph& graph, const Node& node) {
  const TfLiteTensor &first = graph[node.input(0)], &output = graph[node.outputs[0]];
  if (!output.params.scale || output.type == kTfLiteFloat32) return false;
  if (node.code() == kTfLiteBuiltinPadv2 && node.input(2) >= 0) {
    const TfLiteQuantizationParams& filler = graph[node.input(2)].params;
    return filler.scale != output.params.scale || filler.zero_point != output.params.zero_point;
  }
  if (node.code() != kTfLiteBuiltinAdd && node.code() != kTfLiteBuiltinSub) return false;
  const bool wide = output.type == kTfLiteInt16;
  const float larger = std::max(first.params.scale, graph[node.input(1)].params.scale);
  // A power of two may choose an int16 kernel that cannot broadcast.
  const float exponent = std::log2(output.params.scale);
  return output.params.scale <= std::ldexp(larger, wide ? -14 : -19) ||
         (wide && std::abs(exponent - std::round(exponent)) < 1e-3);
}

bool IsIndex(TfLiteType type) { return type == kTfLiteInt32 || type == kTfLiteInt64; }

void AddWithOneOutput(Graph& graph, Node node) {
  const int code = node.code(), first = node.input(0), output = node.outputs[0];
  if (kLayers.count(code)) return AddLayer(graph, std::move(node), kLayers.at(code));
  if (code == kTfLiteBuiltinEmbeddingLookup && AddEmbedding(graph, node)) return;
  if (code == kTfLiteBuiltinDequantize && graph[output].type == kTfLiteFloat32) {
    if (FoldToFloats(graph, first, output)) return;
    if (graph[first].type == kTfLiteFloat32) return AddCopy(graph, first, output);  // bfloat16.
  }
  if (code == kTfLiteBuiltinReverseV2 && IsIndex(graph[node.input(1)].type) &&
      graph[first].type == graph[output].type && graph[first].allocation_type != kTfLiteDynamic) {
    node.kernel = &kReverse;
  }
  if (code == kTfLiteBuiltinDynamicUpdateSlice && graph[node.input(2)].type == kTfLiteInt64) {
    const int wide = std::exchange(node.inputs[2], graph.NewTensor(kTfLiteInt32, node.inputs[2]));
    graph.Add({graph.Builtin(tflite::BuiltinOperator_CAST), {wide}, {node.inputs[2]}});
  }
  const auto lacking = kLackingTypes.find(code);
  const bool lacks_type = lacking != kLackingTypes.end() &&
                          lacking->second >> graph[first].type & 1 &&
                          (graph.HasOneScale(first) || graph[first].type != kTfLiteInt8);
  if (lacks_type || HasOddScales(graph, node)) {
    return ThroughFloats(graph, std::move(node));
  }
  for (int& input : node.inputs) {
    if (graph.packed.count(input) && graph.packed.at(input).axis >= 0) input = AsInt8(graph, input);
  }
  graph.Add(std::move(node));
}

}  // namespace

void AddRewritten(Graph& graph, Node node) {
  if (node.code() == kTfLiteBuiltinCustom || node.outputs.size() != 1 || node.outputs[0] < 0) {
    return graph.Add(std::move(node));
  }
  const int output = node.outputs[0];
  const bool rounds = graph.bfloat16.count(output);
  if (node.code() == kTfLiteBuiltinBitcast && (rounds || graph.bfloat16.count(node.input(0)))) {
    return graph.Refuse("Unsupported type bfloat16 for BITCAST.");
  }
  if (!rounds) return AddWithOneOutput(graph, std::move(node));
  const int exact = node.outputs[0] = graph.NewTensor(kTfLiteFloat32, output);
  AddWithOneOutput(graph, std::move(node));
  graph.Add({&kRoundToBfloat16, {exact}, {output}});
}

void AddCopy(Graph& graph, int from, int to) {
  FromFloats(graph, graph.HasOneScale(from) ? AsFloats(graph, from) : from, to);
}

}  // namespace tfbuild
