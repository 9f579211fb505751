// Replaces each tree of elementwise operators with one _FusedElementwise, which passes over memory
// once. Keras's optimisers are such trees, and leave their fusion to XLA.
//
// A node joins a group only if all of its edges lead into that group. So no cycle can arise, no
// other node waits longer, and a dead input still makes just the same outputs dead. This runs on
// the partitioned graph, so that no graph which a program can save holds the operator.
#include "absl/strings/str_join.h"
#include "tensorflow/core/common_runtime/optimization_registry.h"
#include "tensorflow/core/graph/algorithm.h"
#include "tensorflow/core/graph/node_builder.h"
#include "tensorflow/core/protobuf/rewriter_config.pb.h"
#include "tensorflow/core/public/session_options.h"
#include "tfbuild_vendor/src/fusion/formulas.h"

namespace tensorflow::fusion {
namespace {

// A longer group would keep too many inputs in memory.
constexpr size_t kMostNodes = 24;

// The root first, and each node before those that it reads.
using Group = std::vector<Node*>;

OutputTensor InputOf(const Node* node, int i) {
  OutputTensor tensor;
  TF_CHECK_OK(node->input_tensor(i, &tensor));
  return tensor;
}

bool IsUpdate(const Node* node) { return node->input_type(0) == DT_RESOURCE; }

bool CanFuse(const Node* node) {
  const Formula* formula = FormulaOf(node->type_string());
  DeviceNameUtils::ParsedName device;
  return formula && node->num_inputs() == formula->operands &&
         node->input_type(formula->operands - 1) == DT_FLOAT && !node->attrs().Find("_kernel") &&
         DeviceNameUtils::ParseFullName(node->assigned_device_name(), &device) &&
         device.type == DEVICE_CPU;
}

// Such a read has to be fused: while its tensor lives, the update would copy the variable.
bool ReadsVariableOf(const Node* node, const Node* root) {
  return node->type_string() == "ReadVariableOp" && node->output_type(0) == DT_FLOAT &&
         IsUpdate(root) && InputOf(node, 0) == InputOf(root, 0);
}

std::vector<Group> FindGroups(const Graph& graph) {
  std::vector<Node*> consumers_first;
  GetPostOrder(graph, &consumers_first, NodeComparatorID(),
               [](const Edge& edge) { return !edge.src()->IsNextIteration(); });
  constexpr int kNone = -1;
  std::vector<int> group_of(graph.num_node_ids(), kNone);
  const auto only_consumer = [&](const Node* node) {
    std::optional<int> found;
    bool is_read = false;
    for (const Edge* edge : node->out_edges()) {
      if (edge->dst()->IsSink()) continue;
      if (found && *found != group_of[edge->dst()->id()]) return kNone;
      found = group_of[edge->dst()->id()];
      is_read |= !edge->IsControlEdge();
    }
    return is_read ? *found : kNone;
  };
  std::vector<Group> groups;
  for (Node* node : consumers_first) {
    int group = only_consumer(node);
    const bool can_fuse = CanFuse(node);
    const bool joins =
        group != kNone &&
        node->assigned_device_name() == groups[group][0]->assigned_device_name() &&
        (can_fuse ? groups[group].size() < kMostNodes : ReadsVariableOf(node, groups[group][0]));
    if (!joins && !can_fuse) continue;
    if (!joins) group = groups.size(), groups.emplace_back();
    groups[group].push_back(node);
    group_of[node->id()] = group;
  }
  return groups;
}

Status Replace(const Group& group, bool is_function, Graph* graph) {
  Node* const root = group[0];
  const auto is_inside = [&](const Node* node) { return absl::c_linear_search(group, node); };
  std::vector<OutputTensor> inputs;
  std::vector<Node*> steps, before;
  for (auto node = group.rbegin(); node != group.rend(); ++node) {
    if (CanFuse(*node)) steps.push_back(*node);
    for (const Edge* edge : (*node)->in_edges()) {
      if (edge->IsControlEdge() && !is_inside(edge->src())) before.push_back(edge->src());
    }
    for (int i = IsUpdate(*node); i < (*node)->num_inputs(); ++i) {
      const OutputTensor input = InputOf(*node, i);
      if (!is_inside(input.node) && !absl::c_linear_search(inputs, input)) inputs.push_back(input);
    }
  }
  const auto number_of = [&](const Node* step, int i) -> int {
    const OutputTensor input = InputOf(step, i);
    if (step->input_type(i) == DT_RESOURCE) return kVariable;
    if (!is_inside(input.node)) return absl::c_find(inputs, input) - inputs.begin();
    const auto earlier = absl::c_find(steps, input.node);
    return earlier == steps.end() ? kVariable : inputs.size() + (earlier - steps.begin());
  };
  std::vector<string> ops;
  std::vector<int> operands;
  for (const Node* step : steps) {
    ops.push_back(step->type_string());
    operands.insert(operands.end(), {number_of(step, 0), number_of(step, step->num_inputs() - 1)});
  }
  std::vector<NodeBuilder::NodeOut> values, variables;
  for (const OutputTensor& input : inputs) values.push_back(input);
  if (IsUpdate(root)) variables.push_back(InputOf(root, 0));

  // It takes the root's name, for errors and profiles. But a session keeps kernels by their names,
  // and other fetches may give this root another group.
  const string formula = absl::StrCat(absl::StrJoin(ops, ","), absl::StrJoin(operands, ","));
  const string name = root->name() + (is_function ? "" : absl::StrCat("/fused_", Hash64(formula)));
  const NodeDebugInfo origin(*root);
  Node* fused;
  TF_RETURN_IF_ERROR(NodeBuilder(name, kFusedOp, OpRegistry::Global(), &origin)
                         .Input(values)
                         .Input(variables)
                         .Attr("num_results", root->num_outputs())
                         .Attr("ops", ops)
                         .Attr("operands", operands)
                         .Device(root->requested_device())
                         .AssignedDevice(root->assigned_device_name())
                         .Finalize(graph, &fused));
  fused->SetStackTrace(root->GetStackTrace());
  for (Node* node : before) graph->AddControlEdge(node, fused);
  for (const Edge* edge : std::vector(root->out_edges().begin(), root->out_edges().end())) {
    graph->AddEdge(fused, edge->src_output(), edge->dst(), edge->dst_input());
  }
  for (Node* node : group) graph->RemoveNode(node);
  return OkStatus();
}

class FuseElementwise : public GraphOptimizationPass {
  Status Run(const GraphOptimizationPassOptions& options) override {
    if (!options.partition_graphs || !options.session_options) return OkStatus();
    const RewriterConfig& wishes =
        options.session_options->config.graph_options().rewrite_options();
    if (wishes.disable_meta_optimizer() ||
        wishes.arithmetic_optimization() == RewriterConfig::OFF) {
      return OkStatus();
    }
    for (auto& [device, graph] : *options.partition_graphs) {
      FixupSourceAndSinkEdges(graph.get());  // The search starts at the source.
      for (const Group& group : FindGroups(*graph)) {
        if (group.size() == 1) continue;
        TF_RETURN_IF_ERROR(Replace(group, options.is_function_graph, graph.get()));
      }
      FixupSourceAndSinkEdges(graph.get());
    }
    return OkStatus();
  }
};

// After oneDNN's pass, which looks for some of the same operators.
REGISTER_OPTIMIZATION(OptimizationPassRegistry::POST_PARTITIONING, 100, FuseElementwise);

}  // namespace
}  // namespace tensorflow::fusion
