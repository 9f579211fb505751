#include "tfbuild_vendor/src/handover/prune.h"

#include <algorithm>
#include <vector>

#include "xnnpack/subgraph.h"

namespace tfbuild {

void DropUnreadNodes(xnn_subgraph_t graph) {
  std::vector<bool> read(graph->num_values);
  const auto needed = [&](uint32_t id) {
    const xnn_value* value = &graph->values[id];
    return read[id] || xnn_value_is_external_output(value) || xnn_value_is_persistent(value);
  };
  std::vector<xnn_node> kept;
  for (xnn_node* node = graph->nodes + graph->num_nodes; node-- != graph->nodes;) {
    if (std::none_of(node->outputs, node->outputs + node->num_outputs, needed)) continue;
    for (uint32_t i = 0; i < node->num_inputs; i++) read[node->inputs[i]] = true;
    kept.push_back(*node);
  }
  graph->num_nodes = std::copy(kept.rbegin(), kept.rend(), graph->nodes) - graph->nodes;
  for (uint32_t id = 0; id < graph->num_nodes; id++) graph->nodes[id].id = id;
}

}  // namespace tfbuild
