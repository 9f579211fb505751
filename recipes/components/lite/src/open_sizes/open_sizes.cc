#include "tfbuild_vendor/src/open_sizes/open_sizes.h"

#include <algorithm>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/context_util.h"

namespace tfbuild {
namespace {

using tflite::TfLiteIntArrayView;

// These have no state. Lite's own kernels already fold SHAPE, CONCATENATION, GATHER, MUL, RANGE,
// RESHAPE, STRIDED_SLICE, TILE and the reductions.
constexpr TfLiteBuiltinOperator kArithmetic[] = {
    kTfLiteBuiltinAbs,
    kTfLiteBuiltinAdd,
    kTfLiteBuiltinBroadcastTo,
    kTfLiteBuiltinCast,
    kTfLiteBuiltinCeil,
    kTfLiteBuiltinCos,
    kTfLiteBuiltinCumsum,
    kTfLiteBuiltinDiv,
    kTfLiteBuiltinEmbeddingLookup,
    kTfLiteBuiltinEqual,
    kTfLiteBuiltinExp,
    kTfLiteBuiltinExpandDims,
    kTfLiteBuiltinFill,
    kTfLiteBuiltinFloor,
    kTfLiteBuiltinFloorDiv,
    kTfLiteBuiltinFloorMod,
    kTfLiteBuiltinGatherNd,
    kTfLiteBuiltinGreater,
    kTfLiteBuiltinGreaterEqual,
    kTfLiteBuiltinLess,
    kTfLiteBuiltinLessEqual,
    kTfLiteBuiltinLog,
    kTfLiteBuiltinLogicalAnd,
    kTfLiteBuiltinLogicalNot,
    kTfLiteBuiltinLogicalOr,
    kTfLiteBuiltinMaximum,
    kTfLiteBuiltinMinimum,
    kTfLiteBuiltinNeg,
    kTfLiteBuiltinNotEqual,
    kTfLiteBuiltinPack,
    kTfLiteBuiltinPad,
    kTfLiteBuiltinPadv2,
    kTfLiteBuiltinPow,
    kTfLiteBuiltinQuantize,
    kTfLiteBuiltinResizeBilinear,
    kTfLiteBuiltinRsqrt,
    kTfLiteBuiltinSelect,
    kTfLiteBuiltinSelectV2,
    kTfLiteBuiltinSign,
    kTfLiteBuiltinSin,
    kTfLiteBuiltinSlice,
    kTfLiteBuiltinSplit,
    kTfLiteBuiltinSplitV,
    kTfLiteBuiltinSqrt,
    kTfLiteBuiltinSqueeze,
    kTfLiteBuiltinSub,
    kTfLiteBuiltinTranspose,
    kTfLiteBuiltinUnpack,
};

// PyTorch's converter leaves masks and tables of positions to be worked out at each run. They stay
// in memory once folded, so large ones are not.
constexpr size_t kLargestBytes = 1 << 20;

template <typename Values>
bool Has(const Values& values, int value) {
  return std::find(std::begin(values), std::end(values), value) != std::end(values);
}

}  // namespace

bool MakeOutputsConstant(TfLiteContext& context, const TfLiteNode& node, int code,
                         const std::vector<int>& graph_outputs) {
  if (!Has(kArithmetic, code) || node.temporaries->size) return false;
  for (const int index : TfLiteIntArrayView(node.inputs)) {
    if (index < 0 || !context.tensors[index].data.raw) return false;
    const TfLiteAllocationType kind = context.tensors[index].allocation_type;
    if (kind != kTfLitePersistentRo && kind != kTfLiteMmapRo) return false;
  }
  for (const int index : TfLiteIntArrayView(node.outputs)) {
    // Loops and callers move a graph's outputs about.
    if (index < 0 || Has(graph_outputs, index)) return false;
    const TfLiteAllocationType kind = context.tensors[index].allocation_type;
    // One that was folded for an earlier size has left the memory plan for good.
    if (kind == kTfLitePersistentRo) continue;
    if (kind != kTfLiteArenaRw || context.tensors[index].bytes > kLargestBytes) return false;
  }
  for (const int index : TfLiteIntArrayView(node.outputs)) {
    TfLiteTensor& output = context.tensors[index];
    if (output.allocation_type == kTfLiteArenaRw) output.data.raw = nullptr;
    output.allocation_type = kTfLitePersistentRo;
    if (TfLiteTensorRealloc(output.bytes, &output) != kTfLiteOk) return false;
  }
  return true;
}

bool IsFinished(const TfLiteContext& context, const TfLiteNode& node) {
  const TfLiteIntArrayView outputs(node.outputs);
  return outputs.size() && std::all_of(outputs.begin(), outputs.end(), [&](int index) {
           return index >= 0 && context.tensors[index].allocation_type == kTfLitePersistentRo;
         });
}

void UnknownSizes::Add(const TfLiteNode& node) {
  for (const int index : TfLiteIntArrayView(node.outputs)) {
    if (index < 0) continue;
    TfLiteAllocationType& kind = context_.tensors[index].allocation_type;
    before_.emplace_back(index, std::exchange(kind, kTfLiteDynamic));
  }
}

UnknownSizes::~UnknownSizes() {
  for (auto row = before_.rbegin(); row != before_.rend(); ++row) {
    context_.tensors[row->first].allocation_type = row->second;
  }
}

}  // namespace tfbuild
