#include "tfbuild_vendor/src/label_image/model.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "tensorflow/core/protobuf/meta_graph.pb.h"

namespace label_image {
namespace {

using tensorflow::GraphDef;
using tensorflow::NodeDef;

// From the names that a user may give, to those of the tensors.
using Choices = std::map<std::string, std::string>;

// Smaller constants may be shapes, which importing needs to see.
constexpr size_t kLeastWeightBytes = 4096;

std::string Choose(const Choices& choices, const std::string& asked, const char* end) {
  if (!asked.empty()) return choices.count(asked) ? choices.at(asked) : asked;
  if (choices.size() == 1) return choices.begin()->second;
  const std::string names =
      absl::StrJoin(choices, ", ", [](std::string* text, auto& one) { *text += one.first; });
  throw Problem(absl::StrCat("The model has ", choices.size(), " ", end, "s",
                             names.empty() ? "" : ": ", names, ". Name one with --", end,
                             "_layer."));
}

Choices InputsOf(const GraphDef& graph) {
  Choices inputs;
  for (const NodeDef& node : graph.node()) {
    if (node.op() == "Placeholder") inputs[node.name()] = node.name();
  }
  return inputs;
}

Choices OutputsOf(const GraphDef& graph) {
  static const std::set<std::string> kNoResults = {"Assert", "Const", "NoOp", "Placeholder"};
  Choices outputs;
  for (const NodeDef& node : graph.node()) {
    if (!kNoResults.count(node.op())) outputs[node.name()] = node.name();
  }
  for (const NodeDef& node : graph.node()) {
    for (const std::string& input : node.input()) {
      outputs.erase(std::string(absl::StripPrefix(input.substr(0, input.find(':')), "^")));
    }
  }
  return outputs;
}

// A session holds several copies of each constant, and none of what it is fed. So the weights
// become placeholders.
std::map<std::string, Tensor> TakeWeights(GraphDef& graph) {
  std::map<std::string, Tensor> weights;
  for (NodeDef& node : *graph.mutable_node()) {
    auto& attributes = *node.mutable_attr();
    if (node.op() != "Const" || node.input_size() || !attributes.count("value")) continue;
    const tensorflow::TensorProto& value = attributes["value"].tensor();
    const std::string& content = value.tensor_content();
    if (value.dtype() != tensorflow::DT_FLOAT || content.size() < kLeastWeightBytes) continue;
    Shape shape;
    for (const auto& axis : value.tensor_shape().dim()) shape.push_back(axis.size());
    const Tensor weight = NewTensor(TF_FLOAT, shape);
    if (TF_TensorByteSize(weight.get()) != content.size()) continue;  // Importing will object.
    std::memcpy(TF_TensorData(weight.get()), content.data(), content.size());
    weights[node.name()] = weight;
    *attributes["shape"].mutable_shape() = value.tensor_shape();
    attributes.erase("value");
    node.set_op("Placeholder");
  }
  return weights;
}

Ends LoadFrozen(Session& session, const std::string& path, const std::string& input,
                const std::string& output) {
  GraphDef graph;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Problem(absl::StrCat("Cannot read ", path, ": ", std::strerror(errno), "."));
  if (!graph.ParseFromIstream(&file) || !graph.node_size()) {
    throw Problem(path +
                  " is not a frozen graph. Give a binary GraphDef, or a SavedModel's "
                  "folder. For a .tflite file, use the label_image of the lite-c package.");
  }
  const std::string first = Choose(InputsOf(graph), input, "input");
  const std::string last = Choose(OutputsOf(graph), output, "output");
  auto weights = TakeWeights(graph);
  weights.erase(first.substr(0, first.find(':')));  // Old graphs have a constant for their input.
  session.Import(graph);
  for (const auto& [name, weight] : weights) session.Feed(session.Find(name), weight);
  return {session.Find(first), session.Find(last)};
}

Ends LoadSaved(Session& session, const std::string& folder, const std::string& input,
               const std::string& output) {
  tensorflow::MetaGraphDef model;
  model.ParseFromString(session.LoadSavedModel(folder));
  const tensorflow::SignatureDef& signature = (*model.mutable_signature_def())["serving_default"];
  Choices inputs, outputs;
  for (const auto& [key, tensor] : signature.inputs()) inputs[key] = tensor.name();
  for (const auto& [key, tensor] : signature.outputs()) outputs[key] = tensor.name();
  if (outputs.empty() && (input.empty() || output.empty())) {
    throw Problem(folder +
                  " has no signature named serving_default. Save it with one, or name "
                  "its tensors with --input_layer and --output_layer.");
  }
  return {session.Find(Choose(inputs, input, "input")),
          session.Find(Choose(outputs, output, "output"))};
}

}  // namespace

Ends LoadModel(Session& session, const std::string& path, const std::string& input,
               const std::string& output) {
  const std::filesystem::path place = std::filesystem::absolute(path);
  if (place.filename() == "saved_model.pb") {
    return LoadSaved(session, place.parent_path(), input, output);
  }
  return (std::filesystem::is_directory(place) ? LoadSaved : LoadFrozen)(session, path, input,
                                                                         output);
}

}  // namespace label_image
