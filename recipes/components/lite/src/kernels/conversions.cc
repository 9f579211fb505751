#include <cstring>
#include <limits>

#include "tfbuild_vendor/src/kernels/tensors.h"

namespace tfbuild {
namespace {

template <typename Use>
TfLiteStatus WithIntegers(const TfLiteTensor& tensor, Use use) {
  if (tensor.type == kTfLiteInt8) use(tensor.data.int8);
  if (tensor.type == kTfLiteUInt8) use(tensor.data.uint8);
  if (tensor.type == kTfLiteInt16) use(tensor.data.i16);
  return kTfLiteOk;
}

TfLiteStatus Quantize(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor& output = Output(context, node);
  return WithIntegers(output, [&](auto* __restrict integers) {
    using Limits = std::numeric_limits<std::decay_t<decltype(*integers)>>;
    const float* __restrict floats = Input(context, node, 0).data.f;
    const int zero_point = output.params.zero_point;
    const float inverse = 1 / output.params.scale;
    const float least = Limits::min() - zero_point, most = Limits::max() - zero_point;
    for (size_t i = 0, count = Count(output); i < count; i++) {
      const float steps = std::min(most, std::max(least, floats[i] * inverse));
      integers[i] = int(steps + (steps < 0 ? -0.5f : 0.5f)) + zero_point;
    }
  });
}

TfLiteStatus Dequantize(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor& input = Input(context, node, 0);
  return WithIntegers(input, [&](const auto* __restrict integers) {
    float* __restrict floats = Output(context, node).data.f;
    const TfLiteQuantizationParams params = input.params;
    for (size_t i = 0, count = Count(input); i < count; i++) {
      floats[i] = (integers[i] - params.zero_point) * params.scale;
    }
  });
}

// To the nearest, and to the even one of two.
TfLiteStatus RoundToBfloat16(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor& input = Input(context, node, 0);
  for (size_t i = 0, count = Count(input); i < count; i++) {
    uint32_t bits;
    std::memcpy(&bits, input.data.f + i, sizeof(bits));
    if (input.data.f[i] == input.data.f[i]) bits = (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
    std::memcpy(Output(context, node).data.f + i, &bits, sizeof(bits));
  }
  return kTfLiteOk;
}

}  // namespace

const TfLiteRegistration kQuantize = Kernel(ResizeLikeInput, Quantize, kTfLiteBuiltinQuantize);
const TfLiteRegistration kDequantize =
    Kernel(ResizeLikeInput, Dequantize, kTfLiteBuiltinDequantize);
const TfLiteRegistration kRoundToBfloat16 =
    Kernel(ResizeLikeInput, RoundToBfloat16, kTfLiteBuiltinCustom, "ROUND_TO_BFLOAT16");

}  // namespace tfbuild
