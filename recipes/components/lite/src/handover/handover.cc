#include "tfbuild_vendor/src/handover/handover.h"

#include <algorithm>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/context_util.h"
#include "tfbuild_vendor/src/handover/node.h"
#include "tfbuild_vendor/src/kernels/kernels.h"

namespace tfbuild {
namespace {

using tflite::TfLiteIntArrayView;

// XNNPACK needs every size, and none may be 0. A node whose outputs are constants has run already.
bool HasFixedSizes(const TfLiteNode& node, const TfLiteTensor* tensors) {
  for (const TfLiteIntArray* indices : {node.inputs, node.outputs}) {
    for (const int index : TfLiteIntArrayView(indices)) {
      if (index < 0 || tensors[index].type == kTfLiteResource) continue;
      const TfLiteAllocationType kind = tensors[index].allocation_type;
      if (kind == kTfLiteDynamic) return false;
      if (kind == kTfLitePersistentRo && indices == node.outputs) return false;
      // The new shape of a scalar is empty.
      if (tensors[index].type == kTfLiteInt32 || !tensors[index].dims) continue;
      const TfLiteIntArrayView dims(tensors[index].dims);
      if (std::count(dims.begin(), dims.end(), 0)) return false;
    }
  }
  return true;
}

// XNNPACK adds 8-bit numbers only if their scales are alike, as a mask's and a score's are not.
bool HasFarScales(const handover::Node& node) {
  const auto is_far = [&](int input) {
    const float ratio = node.Input(input).params.scale / node.Output().params.scale;
    return ratio < 1.f / 1024 || ratio >= 256;
  };
  return is_far(0) || is_far(1);
}

// XNNPACK has an 8-bit kernel for the mean of each image.
bool IsOverImages(const handover::Node& node) {
  const TfLiteTensor& axes = node.Input(1);
  return node.Input(0).dims->size == 4 && axes.bytes == 8 && axes.data.raw &&
         std::minmax(axes.data.i32[0], axes.data.i32[1]) == std::minmax(1, 2);
}

// On ARM, Lite's own 8-bit product is faster than floats.
#ifdef __x86_64__
constexpr bool kMultipliesInFloats = true;
#else
constexpr bool kMultipliesInFloats = false;
#endif

std::optional<bool> Take(handover::Node& node, const TfLiteRegistration& kernel) {
  const int code = kernel.builtin_code;
  const auto is_float = [&] { return node.Input(0).type == kTfLiteFloat32; };
  switch (code) {
    case kTfLiteBuiltinExpandDims:
    case kTfLiteBuiltinSqueeze:
      return node.OnlyReshape();
    case kTfLiteBuiltinTranspose:
      return node.Transpose();
    case kTfLiteBuiltinStridedSlice:
      return node.StridedSlice();
    case kTfLiteBuiltinSplitV:
    case kTfLiteBuiltinUnpack:
      return node.Split(code == kTfLiteBuiltinUnpack);
    case kTfLiteBuiltinConcatenation:
    case kTfLiteBuiltinPack:
      return node.Join(code == kTfLiteBuiltinPack);
    case kTfLiteBuiltinRsqrt:
      return is_float() ? node.ReciprocalRoot() : node.Unary(xnn_unary_reciprocal_square_root);
    case kTfLiteBuiltinGelu:  // XNNPACK has the exact one only.
      return !node.Options<TfLiteGeluParams>().approximate && node.Unary(xnn_unary_gelu);
    case kTfLiteBuiltinHardSwish:
      return node.Unary(xnn_unary_hardswish);
    case kTfLiteBuiltinBatchMatmul:
      return (is_float() || kMultipliesInFloats) &&
             node.InFloats([&] { return node.MatrixProduct(); });
    case kTfLiteBuiltinPadv2:
      return node.PadWithValue();
    case kTfLiteBuiltinSoftmax:
      if (is_float()) return std::nullopt;
      return node.InFloats([&] { return node.Softmax(); });
    case kTfLiteBuiltinSquaredDifference:
      if (is_float()) return std::nullopt;
      return node.InFloats([&] { return node.Binary(xnn_binary_squared_difference); });
    case kTfLiteBuiltinAdd:
      if (is_float() || !HasFarScales(node) || node.Options<TfLiteAddParams>().activation) {
        return std::nullopt;
      }
      return node.InFloats([&] { return node.Binary(xnn_binary_add); });
    case kTfLiteBuiltinMean:
    case kTfLiteBuiltinSum:
      if (!is_float() && code == kTfLiteBuiltinMean && IsOverImages(node)) return std::nullopt;
      return node.InFloats([&] {
        return node.Reduce(code == kTfLiteBuiltinMean ? xnn_reduce_mean : xnn_reduce_sum);
      });
    case kTfLiteBuiltinConv2d:
    case kTfLiteBuiltinFullyConnected:
      if (!is_float() || node.Input(1).type != kTfLiteInt8) return std::nullopt;
      return code == kTfLiteBuiltinConv2d ? node.ConvolutionWith8Bits() : node.DenseWith8Bits();
    default:
      if (kernel.invoke != kDense4Bit.invoke) return std::nullopt;
      return node.DenseWith4Bits();
  }
}

}  // namespace

std::optional<TfLiteStatus> HandOver(const Delegation& delegation, const TfLiteRegistration& kernel,
                                     const TfLiteNode& lite_node) {
  if (!HasFixedSizes(lite_node, delegation.tensors)) return kTfLiteError;
  handover::Node node(delegation, lite_node);
  const std::optional<bool> taken = Take(node, kernel);
  if (!taken) return std::nullopt;
  return *taken && !node.failed() ? kTfLiteOk : kTfLiteError;
}

}  // namespace tfbuild
