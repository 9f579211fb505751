// Slices, pads and sums with short rows, for each of which XNNPACK would make several calls.
#ifndef TFBUILD_LAYERS_SHORT_ROWS_H_
#define TFBUILD_LAYERS_SHORT_ROWS_H_

#include <memory>

#include "tfbuild_vendor/src/layers/own_node.h"

namespace tfbuild {

// Null for a node that is better left to XNNPACK.
std::unique_ptr<OwnNode> ForShortRows(const xnn_subgraph& graph, const xnn_node& node);

}  // namespace tfbuild

#endif
