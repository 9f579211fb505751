#include "tfbuild_vendor/src/loading/forms.h"

#include <algorithm>

#include "fp16.h"

namespace tfbuild {
namespace {

enum Form { kFloats, kInt8, kMergedInt8 };

bool IsQuantized(const Graph& graph, int index) {
  const TfLiteType type = graph[index].type;
  return graph.HasOneScale(index) &&
         (type == kTfLiteInt8 || type == kTfLiteUInt8 || type == kTfLiteInt16);
}

template <typename Make>
int Once(Graph& graph, int index, Form form, Make make) {
  const auto [place, is_new] = graph.made.try_emplace({index, form});
  if (is_new) place->second = make();
  return place->second;
}

}  // namespace

bool FoldToFloats(Graph& graph, int input, int output) {
  const auto make = [&] {
    return static_cast<float*>(graph.MakeConstant(output, kTfLiteFloat32, graph.Shape(input)));
  };
  if (const auto integers = graph.Integers(input)) {
    integers->numbers.ToFloats(0, integers->numbers.count, make());
    return true;
  }
  if (!graph.IsConstant(input) || graph[input].type != kTfLiteFloat16) return false;
  const TfLiteFloat16* halves = graph[input].data.f16;
  std::transform(halves, halves + graph[input].bytes / sizeof(*halves), make(),
                 [](TfLiteFloat16 half) { return fp16_ieee_to_fp32_value(half.data); });
  return true;
}

int AsFloats(Graph& graph, int index) {
  const TfLiteType type = graph[index].type;
  const bool is_constant = graph.Integers(index).has_value();
  if (!is_constant && !IsQuantized(graph, index) && type != kTfLiteBool && type != kTfLiteInt16) {
    return index;
  }
  return Once(graph, index, kFloats, [&] {
    const int floats = graph.NewTensor(kTfLiteFloat32, index);
    if (!FoldToFloats(graph, index, floats)) {
      const bool scaled = IsQuantized(graph, index);
      graph.Add(
          {scaled ? &kDequantize : graph.Builtin(tflite::BuiltinOperator_CAST), {index}, {floats}});
    }
    return floats;
  });
}

void FromFloats(Graph& graph, int floats, int output) {
  const bool scaled = IsQuantized(graph, output);
  graph.Add(
      {scaled ? &kQuantize : graph.Builtin(tflite::BuiltinOperator_CAST), {floats}, {output}});
}

int AsInt8(Graph& graph, int index, bool merge_equal_scales) {
  const Packed from = *graph.Integers(index);
  const Quantized& numbers = from.numbers;
  const auto all_equal = [&](auto* values) {
    return merge_equal_scales && std::equal(values + 1, values + numbers.groups, values);
  };
  const size_t groups =
      all_equal(numbers.scales) && all_equal(numbers.zero_points) ? 1 : numbers.groups;
  if (graph[index].type == kTfLiteInt8 && groups == numbers.groups) return index;
  return Once(graph, index, merge_equal_scales ? kMergedInt8 : kInt8, [&] {
    const int made = graph.NewIndex();
    auto* bytes = static_cast<int8_t*>(graph.MakeConstant(
        made, kTfLiteInt8, from.shape,
        AffineQuantization(numbers.scales, numbers.zero_points, groups, from.axis)));
    for (size_t i = 0; i < numbers.count; i++) bytes[i] = numbers.Integer(i);
    return made;
  });
}

Quantized AsUnsigned4Bit(Graph& graph, const Quantized& weights) {
  constexpr size_t kSpare = 16;
  auto& bytes = graph.Own(std::vector<uint8_t>(weights.count / 2 + kSpare));
  for (size_t i = 0; i < weights.count / 2; i++) {
    bytes[i] = weights.bits == 4
                   ? weights.data[i] ^ 0x88
                   : (weights.Integer(2 * i) + 8) | (weights.Integer(2 * i + 1) + 8) << 4;
  }
  Quantized made = weights;
  made.data = bytes.data();
  made.bits = 4;
  made.is_signed = false;
  made.zero_points = graph.Own(std::vector<int>(weights.groups, 8)).data();
  return made;
}

}  // namespace tfbuild
