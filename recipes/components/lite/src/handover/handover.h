// Hands XNNPACK the operators that would otherwise cut a graph into pieces.
#ifndef TFBUILD_HANDOVER_HANDOVER_H_
#define TFBUILD_HANDOVER_HANDOVER_H_

#include <optional>
#include <vector>

#include "tensorflow/lite/c/common.h"
#include "xnnpack.h"

namespace tfbuild {

// Defines the node in `graph`, or with no graph only says whether it could. Empty for a node that
// is left to the delegate's own visitors. `ids` are XNNPACK's for Lite's tensors.
std::optional<TfLiteStatus> HandOver(xnn_subgraph_t graph, int code, const TfLiteNode& node,
                                     const TfLiteTensor* tensors, const std::vector<uint32_t>& ids);

}  // namespace tfbuild

#endif
