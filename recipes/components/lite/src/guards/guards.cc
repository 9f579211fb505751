#include "tfbuild_vendor/src/guards/guards.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <numeric>
#include <set>
#include <vector>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/context_util.h"

namespace tfbuild {
namespace {

using tflite::TfLiteIntArrayView;

// These do more than fill their outputs.
constexpr int kWithEffects[] = {kTfLiteBuiltinCustom, kTfLiteBuiltinDelegate, kTfLiteBuiltinIf,
                                kTfLiteBuiltinWhile};

// For an empty input, these leave their output unwritten, or part of it.
constexpr int kFilling[] = {kTfLiteBuiltinBatchMatmul, kTfLiteBuiltinPad, kTfLiteBuiltinPadv2,
                            kTfLiteBuiltinSum};

// These abort on a broadcast of more than four or five axes.
constexpr int kRank = 4;
constexpr int kBroadcasting[] = {
    kTfLiteBuiltinAdd,          kTfLiteBuiltinBitwiseXor, kTfLiteBuiltinDiv,
    kTfLiteBuiltinEqual,        kTfLiteBuiltinFloorDiv,   kTfLiteBuiltinFloorMod,
    kTfLiteBuiltinGreater,      kTfLiteBuiltinLess,       kTfLiteBuiltinLessEqual,
    kTfLiteBuiltinGreaterEqual, kTfLiteBuiltinLogicalAnd, kTfLiteBuiltinLogicalOr,
    kTfLiteBuiltinMaximum,      kTfLiteBuiltinMinimum,    kTfLiteBuiltinMul,
    kTfLiteBuiltinNotEqual,     kTfLiteBuiltinPow,        kTfLiteBuiltinPrelu,
    kTfLiteBuiltinRightShift,   kTfLiteBuiltinSelectV2,   kTfLiteBuiltinSquaredDifference,
    kTfLiteBuiltinSub,
};

template <size_t N>
bool Has(const int (&codes)[N], int code) {
  return std::count(codes, codes + N, code);
}

size_t Count(const TfLiteTensor& tensor) {
  const TfLiteIntArrayView dims(tensor.dims);
  return std::accumulate(dims.begin(), dims.end(), size_t{1}, std::multiplies<>());
}

std::vector<int> MatrixShape(const TfLiteTensor& tensor) {
  const int channels = tensor.dims->data[tensor.dims->size - 1];
  return {int(Count(tensor) / channels), channels};
}

// With the filler's one number, or with zero.
TfLiteStatus Fill(TfLiteContext& context, TfLiteTensor& output, const TfLiteTensor* filler) {
  std::memset(output.data.raw, output.params.zero_point, output.bytes);
  if (!filler) return kTfLiteOk;
  TF_LITE_ENSURE(&context, filler->bytes * Count(output) == output.bytes);
  for (size_t at = 0; at < output.bytes; at += filler->bytes) {
    std::memcpy(output.data.raw + at, filler->data.raw, filler->bytes);
  }
  return kTfLiteOk;
}

// While it lives, a tensor has another shape.
class View {
 public:
  View(TfLiteTensor& tensor, const std::vector<int>& shape) : tensor_(tensor), whole_(tensor) {
    tensor.dims = TfLiteIntArrayCreate(shape.size());
    std::copy(shape.begin(), shape.end(), tensor.dims->data);
    tensor.bytes = whole_.bytes / Count(whole_) * Count(tensor);
  }
  View(const View&) = delete;
  ~View() {
    TfLiteIntArrayFree(tensor_.dims);
    tensor_ = whole_;
  }

  // Moves it to the part that broadcasts to that part of an output of this shape.
  void Move(size_t part, const std::vector<int>& output) {
    size_t own = 0, stride = 1;
    for (int axis = whole_.dims->size - kRank, theirs = output.size() - kRank; axis-- > 0;) {
      const int size = whole_.dims->data[axis];
      own += part % output[--theirs] % size * stride;
      part /= output[theirs];
      stride *= size;
    }
    tensor_.data.raw = whole_.data.raw + own * tensor_.bytes;
  }

 private:
  TfLiteTensor &tensor_, whole_;
};

TfLiteStatus InvokeInParts(TfLiteContext& context, TfLiteNode& node,
                           const TfLiteRegistration& kernel) {
  const TfLiteTensor& output = context.tensors[node.outputs->data[0]];
  const std::vector<int> shape(output.dims->data, output.dims->data + output.dims->size);
  const size_t count = Count(output);
  std::set<int> indices(node.inputs->data, node.inputs->data + node.inputs->size);
  indices.insert(node.outputs->data[0]);
  std::deque<View> views;
  for (const int index : indices) {
    const TfLiteIntArrayView dims(context.tensors[index].dims);
    const int rank = std::min<int>(kRank, dims.size());
    views.emplace_back(context.tensors[index], std::vector<int>(dims.end() - rank, dims.end()));
  }
  for (size_t part = 0; part < count / Count(output); part++) {
    for (View& view : views) view.Move(part, shape);
    TF_LITE_ENSURE_STATUS(kernel.invoke(&context, &node));
  }
  return kTfLiteOk;
}

}  // namespace

TfLiteStatus InvokeSafely(TfLiteContext& context, TfLiteNode& node,
                          const TfLiteRegistration& kernel) {
  const int code = kernel.builtin_code;
  const TfLiteIntArrayView outputs(node.outputs);
  const auto is_sized = [&](int index) {
    return index >= 0 && context.tensors[index].allocation_type != kTfLiteDynamic;
  };
  if (Has(kWithEffects, code) || !outputs.size() ||
      !std::all_of(outputs.begin(), outputs.end(), is_sized)) {
    return kernel.invoke(&context, &node);
  }
  const auto is_empty = [&](int index) { return !Count(context.tensors[index]); };
  if (std::all_of(outputs.begin(), outputs.end(), is_empty)) return kTfLiteOk;

  TfLiteTensor& output = context.tensors[outputs[0]];
  const int rank = output.dims->size;
  if (Has(kFilling, code) && is_empty(node.inputs->data[0])) {
    const int filler = node.inputs->size == 3 ? node.inputs->data[2] : -1;
    return Fill(context, output, filler < 0 ? nullptr : &context.tensors[filler]);
  }
  // Its quantised kernels take the output for a matrix.
  if (code == kTfLiteBuiltinFullyConnected && rank != 2 && output.type != kTfLiteFloat32) {
    const View matrix(output, MatrixShape(output));
    return kernel.invoke(&context, &node);
  }
  // Its int16 kernel refuses a higher rank.
  if (code == kTfLiteBuiltinSoftmax && rank > kRank) {
    const std::vector<int> shape = MatrixShape(output);
    const View from(context.tensors[node.inputs->data[0]], shape), to(output, shape);
    return kernel.invoke(&context, &node);
  }
  if (rank > kRank && Has(kBroadcasting, code) &&
      context.tensors[node.inputs->data[0]].type != kTfLiteString) {
    return InvokeInParts(context, node, kernel);
  }
  return kernel.invoke(&context, &node);
}

}  // namespace tfbuild
