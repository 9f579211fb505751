#include "tfbuild_vendor/src/loading/load.h"

#include <algorithm>
#include <numeric>

#include "tensorflow/lite/core/api/flatbuffer_conversions.h"
#include "tensorflow/lite/schema/schema_utils.h"
#include "tfbuild_vendor/src/loading/newer.h"
#include "tfbuild_vendor/src/loading/readable.h"
#include "tfbuild_vendor/src/loading/rewrite.h"
#include "tfbuild_vendor/src/loading/stablehlo.h"
#include "tfbuild_vendor/src/loading/tensors.h"

namespace tfbuild {
namespace {

constexpr int kDeepestComposite = 16;

template <typename T>
std::vector<T> Elements(const flatbuffers::Vector<T>* vector) {
  return vector ? std::vector<T>(vector->begin(), vector->end()) : std::vector<T>();
}

std::vector<const tflite::Operator*> Operators(const tflite::SubGraph& source) {
  if (!source.operators()) return {};
  return {source.operators()->begin(), source.operators()->end()};
}

// -1 if the model lacks that entry.
int CodeOf(const ModelFile& file, const tflite::Operator& source) {
  if (source.opcode_index() >= file.registrations.size()) return -1;
  return tflite::GetBuiltinCode(file.model.operator_codes()->Get(source.opcode_index()));
}

struct Allocator : tflite::BuiltinDataAllocator {
  void* Allocate(size_t size, size_t) override { return std::malloc(size); }
  void Deallocate(void* data) override { std::free(data); }
};

class Loader {
 public:
  Loader(Graph& graph, const Subgraphs& subgraphs) : graph_(graph), subgraphs_(subgraphs) {}

  // `indices` has the graph's tensor for each of the source's.
  void AddNodes(const tflite::SubGraph& source, const std::vector<int>& indices, int depth = 0) {
    DefineNewerTensors(graph_, source, indices);
    for (const tflite::Operator* one : Operators(source)) {
      const int code = CodeOf(graph_.file, *one);
      if (code < 0) graph_.Refuse("A node's operator is not among the model's.");
      Node node = {nullptr, Find(one->inputs(), indices), Find(one->outputs(), indices)};
      node.intermediates = Find(one->intermediates(), indices);
      if (graph_.refused()) return;
      node.kernel = graph_.file.registrations[one->opcode_index()];
      if (code == kStablehloComposite) {
        Inline(InnerSubgraph(code, *one), node, depth + 1);
      } else if (code > tflite::BuiltinOperator_MAX) {
        AddNewerOperator(graph_, code, *one, std::move(node));
      } else if (ReadOptions(*one, node)) {
        AddRewritten(graph_, std::move(node));
      }
    }
  }

 private:
  std::vector<int> Find(const flatbuffers::Vector<int>* own, const std::vector<int>& indices) {
    std::vector<int> found = Elements(own);
    for (int& index : found) {
      if (index < -1 || index >= int(indices.size())) {
        graph_.Refuse("Invalid tensor index " + std::to_string(index) + " in a node.");
      } else if (index >= 0) {
        index = indices[index];
      }
    }
    return found;
  }

  bool ReadOptions(const tflite::Operator& source, Node& node) {
    const ModelFile& file = graph_.file;
    bool good = true;
    if (node.code() == kTfLiteBuiltinCast)
      return good;  // Its kernel reads none, and they name types.
    if (node.code() != kTfLiteBuiltinCustom) {
      Allocator allocator;
      void* options = nullptr;
      good = tflite::ParseOpData(&source, tflite::BuiltinOperator(node.code()), &file.errors,
                                 &allocator, &options) == kTfLiteOk;
      node.options.reset(options);
    } else if (const auto* bytes = source.custom_options()) {
      node.custom_options = {reinterpret_cast<const char*>(bytes->data()), bytes->size()};
    } else if (source.large_custom_options_offset() > 1 && file.allocation) {
      const uint64_t start = source.large_custom_options_offset();
      const uint64_t size = source.large_custom_options_size(), whole = file.allocation->bytes();
      good = start <= whole && size <= whole - start;
      if (good)
        node.custom_options = {static_cast<const char*>(file.allocation->base()) + start,
                               size_t(size)};
    }
    if (!good) graph_.Refuse("A node's options cannot be read.");
    return good;
  }

  // A composite only calls a subgraph, and XNNPACK can take those nodes with their neighbours.
  void Inline(size_t index, const Node& call, int depth) {
    const auto absent = [](const std::vector<int>& all) {
      return std::count(all.begin(), all.end(), -1);
    };
    const tflite::Subgraph* body = index < subgraphs_.size() ? subgraphs_[index].get() : nullptr;
    if (!body || body == &graph_.subgraph || depth > kDeepestComposite ||
        body->inputs().size() != call.inputs.size() ||
        body->outputs().size() != call.outputs.size() || absent(call.inputs) ||
        absent(call.outputs) || absent(body->inputs()) || absent(body->outputs())) {
      return graph_.Refuse("A STABLEHLO_COMPOSITE does not fit its subgraph.");
    }
    const tflite::SubGraph& source = *graph_.file.model.subgraphs()->Get(index);
    std::vector<int> indices(source.tensors()->size(), -1);
    const auto share = [&](const std::vector<int>& inner, const std::vector<int>& outer) {
      for (size_t i = 0; i < inner.size(); i++) {
        const TfLiteTensor &a = *body->tensor(inner[i]), &b = graph_[outer[i]];
        const bool alike = !a.dims || graph_.IsConstant(outer[i]) ||
                           (a.type == b.type && a.params.scale == b.params.scale &&
                            a.params.zero_point == b.params.zero_point);
        if (alike && indices[inner[i]] < 0 && !a.data.raw) indices[inner[i]] = outer[i];
      }
    };
    share(body->inputs(), call.inputs);
    for (const int input : body->inputs()) Copy(*body, input, indices);
    share(body->outputs(), call.outputs);
    for (size_t i = 0; i < indices.size(); i++) Copy(*body, i, indices);

    for (size_t i = 0; i < call.inputs.size(); i++)
      Link(call.inputs[i], indices[body->inputs()[i]]);
    AddNodes(source, indices, depth);
    for (size_t i = 0; i < call.outputs.size(); i++)
      Link(indices[body->outputs()[i]], call.outputs[i]);
  }

  void Copy(const tflite::Subgraph& body, int index, std::vector<int>& indices) {
    if (indices[index] < 0) graph_.Copy(*body.tensor(index), indices[index] = graph_.NewIndex());
  }

  void Link(int from, int to) {
    if (from != to) AddCopy(graph_, from, to);
  }

  Graph& graph_;
  const Subgraphs& subgraphs_;
};

// A program gives and takes these subgraphs' tensors.
std::set<int> Entrances(const tflite::Model& model) {
  std::set<int> found = {0};
  if (!model.signature_defs()) return found;
  for (const auto* signature : *model.signature_defs()) found.insert(signature->subgraph_index());
  return found;
}

// The subgraphs that are part of an operator, and never run by themselves.
std::set<int> InnerSubgraphs(const ModelFile& file) {
  std::set<int> inner, run = Entrances(file.model);
  for (const tflite::SubGraph* source : *file.model.subgraphs()) {
    for (const tflite::Operator* one : Operators(*source)) {
      inner.insert(InnerSubgraph(CodeOf(file, *one), *one));
      if (const auto* branch = one->builtin_options_as_IfOptions()) {
        run.insert({branch->then_subgraph_index(), branch->else_subgraph_index()});
      } else if (const auto* loop = one->builtin_options_as_WhileOptions()) {
        run.insert({loop->cond_subgraph_index(), loop->body_subgraph_index()});
      }
    }
  }
  for (const int index : run) inner.erase(index);
  return inner;
}

// No node may be left with a tensor that only we can read, nor a program with one that we changed.
void CheckEnds(Graph& graph, bool is_entrance) {
  std::vector<int> used = graph.subgraph.inputs();
  used.insert(used.end(), graph.subgraph.outputs().begin(), graph.subgraph.outputs().end());
  for (const int index : used) {
    if (graph.packed.count(index) || (is_entrance && graph.bfloat16.count(index))) {
      graph.Refuse("Unsupported type for an input or an output: bfloat16, or fewer than 8 bits.");
    }
  }
  for (const auto& [node, kernel] : graph.subgraph.nodes_and_registration()) {
    for (const TfLiteIntArray* indices : {node.inputs, node.outputs}) {
      for (int i = 0; i < indices->size; i++) {
        if (!graph.packed.count(indices->data[i])) continue;
        const char* name =
            kernel.custom_name
                ?: tflite::EnumNameBuiltinOperator(tflite::BuiltinOperator(kernel.builtin_code));
        graph.Refuse(std::string("Unsupported type for ") + name +
                     ": blocks, or fewer than 8 bits.");
      }
    }
  }
}

}  // namespace

const TfLiteRegistration* NewerOperator(const tflite::OperatorCode& source,
                                        const tflite::OpResolver& resolver) {
  static constexpr TfLiteRegistration kNoKernel = {};
  const tflite::BuiltinOperator code = tflite::GetBuiltinCode(&source);
  if (code > tflite::BuiltinOperator_MAX) return &kNoKernel;
  for (const auto& last : kLastVersions) {
    if (last.code != code || source.version() > last.version) continue;
    for (int version = source.version(); version > 0; version--) {
      if (const TfLiteRegistration* found = resolver.FindOp(code, version)) return found;
    }
  }
  return nullptr;
}

TfLiteStatus AddNodes(const ModelFile& file, Subgraphs& subgraphs) {
  const std::set<int> inner = InnerSubgraphs(file), entrances = Entrances(file.model);
  for (size_t index = 0; index < subgraphs.size(); index++) {
    if (inner.count(index)) continue;
    Graph graph(file, *subgraphs[index]);
    std::vector<int> indices(graph.subgraph.tensors_size());
    std::iota(indices.begin(), indices.end(), 0);
    Loader(graph, subgraphs).AddNodes(*file.model.subgraphs()->Get(index), indices);
    CheckEnds(graph, entrances.count(index));
    if (graph.refused()) return kTfLiteError;
    if (index == 0) graph.subgraph.readable = ReadableTensors(graph.subgraph);
  }
  return kTfLiteOk;
}

}  // namespace tfbuild
