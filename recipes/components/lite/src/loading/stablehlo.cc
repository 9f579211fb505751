#include "tfbuild_vendor/src/loading/stablehlo.h"

#include "tensorflow/lite/schema/schema_utils.h"
#include "tfbuild_vendor/src/loading/newer.h"

namespace tfbuild {
namespace {

const std::map<int, int> kCombiners = {
    {kStablehloAdd, kTfLiteBuiltinAdd},         {kTfLiteBuiltinAdd, kTfLiteBuiltinAdd},
    {kStablehloMultiply, kTfLiteBuiltinMul},    {kTfLiteBuiltinMul, kTfLiteBuiltinMul},
    {kStablehloMaximum, kTfLiteBuiltinMaximum}, {kTfLiteBuiltinMaximum, kTfLiteBuiltinMaximum},
    {kStablehloMinimum, kTfLiteBuiltinMinimum}, {kTfLiteBuiltinMinimum, kTfLiteBuiltinMinimum},
};

// What a scatter's subgraph does with an element and its update, as WindowOptions has it.
std::optional<int> Combiner(const tflite::Model& model, size_t index) {
  if (index >= model.subgraphs()->size()) return std::nullopt;
  const auto* nodes = model.subgraphs()->Get(index)->operators();
  if (!nodes || !nodes->size()) return -1;
  const size_t code_index = nodes->Get(0)->opcode_index();
  if (nodes->size() > 1 || code_index >= model.operator_codes()->size()) return std::nullopt;
  const auto found =
      kCombiners.find(tflite::GetBuiltinCode(model.operator_codes()->Get(code_index)));
  return found == kCombiners.end() ? std::nullopt : std::optional(found->second);
}

// Each input is either indices, or like the output.
bool Fits(const Graph& graph, const Node& node, std::initializer_list<bool> are_indices) {
  if (node.inputs.size() != are_indices.size() || node.outputs.size() != 1) return false;
  const TfLiteTensor& output = graph[node.outputs[0]];
  for (size_t i = 0; i < node.inputs.size(); i++) {
    const TfLiteType type = graph[node.inputs[i]].type;
    if (are_indices.begin()[i] ? type != kTfLiteInt32 && type != kTfLiteInt64
                               : type != output.type) {
      return false;
    }
  }
  return output.allocation_type == kTfLiteArenaRw;
}

}  // namespace

int InnerSubgraph(int code, const tflite::Operator& source) {
  if (code == kStablehloComposite) return NewerOptions(source).Number<int32_t>(1);
  return code == kStablehloScatter ? NewerOptions(source).Number<int32_t>(6) : -1;
}

void AddNewerOperator(Graph& graph, int code, const tflite::Operator& source, Node node) {
  const NewerTable options = NewerOptions(source);
  if (code == kStablehloPad && Fits(graph, node, {false, false})) {
    node.kernel = &kPad;
    return graph.Add(std::move(node),
                     PadOptions{options.Numbers(0), options.Numbers(1), options.Numbers(2)});
  }
  if (code == kStablehloGather && Fits(graph, node, {false, true})) {
    node.kernel = &kGather;
    return graph.Add(std::move(node),
                     WindowOptions{options.Numbers(0), options.Numbers(1), options.Numbers(2),
                                   options.Number<int64_t>(3), options.Numbers(4), -1});
  }
  if (code == kStablehloScatter && Fits(graph, node, {false, true, false})) {
    const std::optional<int> combiner = Combiner(graph.file.model, InnerSubgraph(code, source));
    const TfLiteType type = graph[node.outputs[0]].type;
    const bool numbers = type == kTfLiteFloat32 || type == kTfLiteInt32 || type == kTfLiteInt64;
    if (combiner && (*combiner < 0 || numbers)) {
      node.kernel = &kScatter;
      return graph.Add(std::move(node), WindowOptions{options.Numbers(1),
                                                      options.Numbers(2),
                                                      options.Numbers(3),
                                                      options.Number<int64_t>(4),
                                                      {},
                                                      *combiner});
    }
  }
  const size_t newer = code - tflite::BuiltinOperator_MAX - 1;
  const std::string name =
      newer < std::size(kNewerNames) ? kNewerNames[newer] : std::to_string(code);
  graph.Refuse("Didn't find op for builtin opcode '" + name +
               "', in the form that this model has.");
}

}  // namespace tfbuild
