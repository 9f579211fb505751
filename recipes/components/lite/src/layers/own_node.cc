#include "tfbuild_vendor/src/layers/own_node.h"

#include <algorithm>
#include <cstring>

#include "xnnpack/allocator.h"
#include "xnnpack/operator.h"

namespace tfbuild {
namespace {

// XNNPACK cannot see our weights when it judges whether threads would help.
constexpr size_t kFewWeightBytes = 8 << 10;

// XNNPACK has no field for a caller's data, so the node's parameters and the operator's context
// hold a pointer to ours.
OwnNode& At(const void* field) { return **static_cast<OwnNode* const*>(field); }

}  // namespace

xnn_node OwnNode::Node(uint32_t output) {
  xnn_node node = {};
  node.type = xnn_node_type_rope;  // Lite has none, and XNNPACK fuses nothing with it.
  node.num_inputs = std::copy(inputs_.begin(), inputs_.end(), node.inputs) - node.inputs;
  node.num_outputs = 1;
  node.outputs[0] = output;
  OwnNode* self = this;
  std::memcpy(&node.params, &self, sizeof(self));
  node.create = [](const xnn_node* node, const xnn_value*, size_t, xnn_operator_data* data,
                   xnn_code_cache*, xnn_weights_cache_t) {
    auto* op = static_cast<xnn_operator_t>(xnn_allocate_zero_simd_memory(sizeof(xnn_operator)));
    if (!op) return xnn_status_out_of_memory;
    op->type = xnn_operator_type_convolution_nhwc_f32;
    std::memcpy(&op->context, &node->params, sizeof(self));
    data->operator_objects[0] = op;
    data->is_small &= At(&op->context).weight_bytes_ < kFewWeightBytes;
    return xnn_status_success;
  };
  node.reshape = [](xnn_operator_data* data, xnn_value*, size_t, pthreadpool_t pool) {
    xnn_operator& op = *data->operator_objects[0];
    const Plan plan = At(&op.context).Schedule(pthreadpool_get_threads_count(pool));
    data->workspace_size = plan.workspace_bytes;
    data->workspace_alignment = sizeof(CacheLine);
    compute_parameters* stage = op.compute;
    if (plan.prepares) {
      stage->type = xnn_parallelization_type_1d;
      stage->task_1d = [](void* field, size_t task) { At(field).Prepare(task); };
      stage++->range[0] = plan.prepares;
    }
    stage->type = xnn_parallelization_type_1d_with_thread;
    stage->task_1d_with_thread = [](void* field, size_t thread, size_t task) {
      At(field).Run(thread, task);
    };
    stage->range[0] = plan.runs;
    return xnn_status_success;
  };
  node.setup = [](const xnn_operator_data* data, const xnn_value* values, size_t, pthreadpool_t) {
    xnn_operator& op = *data->operator_objects[0];
    At(&op.context).Connect(values, values[data->outputs[0]].data, data->workspace);
    op.state = xnn_run_state_ready;
    return xnn_status_success;
  };
  return node;
}

std::vector<xnn_node*> Readers(const xnn_subgraph& graph, const xnn_value& value) {
  std::vector<xnn_node*> found;
  if (xnn_value_is_external_output(&value)) return found;
  for (xnn_node* node = graph.nodes; node < graph.nodes + graph.num_nodes; node++) {
    for (uint32_t i = 0; i < node->num_inputs; i++) {
      if (node->inputs[i] == value.id) found.push_back(node);
    }
  }
  return found;
}

void Remove(xnn_subgraph& graph, xnn_node& node) {
  xnn_value_clear(&graph.values[node.outputs[0]]);
  xnn_node_clear(&node);
}

}  // namespace tfbuild
