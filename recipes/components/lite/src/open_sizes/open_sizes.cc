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
    kTfLiteBuiltinAdd,      kTfLiteBuiltinCast,       kTfLiteBuiltinCeil,    kTfLiteBuiltinDiv,
    kTfLiteBuiltinEqual,    kTfLiteBuiltinExpandDims, kTfLiteBuiltinFill,    kTfLiteBuiltinFloor,
    kTfLiteBuiltinFloorDiv, kTfLiteBuiltinFloorMod,   kTfLiteBuiltinGreater, kTfLiteBuiltinLess,
    kTfLiteBuiltinMaximum,  kTfLiteBuiltinMinimum,    kTfLiteBuiltinNeg,     kTfLiteBuiltinPack,
    kTfLiteBuiltinSelect,   kTfLiteBuiltinSelectV2,   kTfLiteBuiltinSlice,   kTfLiteBuiltinSplit,
    kTfLiteBuiltinSplitV,   kTfLiteBuiltinSqueeze,    kTfLiteBuiltinSub,     kTfLiteBuiltinUnpack,
};

template <typename Values>
bool Has(const Values& values, int value) {
  return std::find(std::begin(values), std::end(values), value) != std::end(values);
}

}  // namespace

bool MakeOutputsConstant(TfLiteContext& context, const TfLiteNode& node, int code,
                         const std::vector<int>& graph_outputs) {
  if (!Has(kArithmetic, code) || node.temporaries->size) return false;
  bool from_shapes = false;
  for (const int index : TfLiteIntArrayView(node.inputs)) {
    if (index < 0 || !context.tensors[index].data.raw) return false;
    const TfLiteAllocationType kind = context.tensors[index].allocation_type;
    if (kind != kTfLitePersistentRo && kind != kTfLiteMmapRo) return false;
    from_shapes |= kind == kTfLitePersistentRo;
  }
  if (!from_shapes) return false;
  for (const int index : TfLiteIntArrayView(node.outputs)) {
    // Loops and callers move a graph's outputs about.
    if (index < 0 || Has(graph_outputs, index)) return false;
    const TfLiteAllocationType kind = context.tensors[index].allocation_type;
    if (kind != kTfLiteArenaRw && kind != kTfLitePersistentRo) return false;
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
