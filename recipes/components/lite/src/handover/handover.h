// Hands XNNPACK the operators that would otherwise cut a graph into pieces.
#ifndef TFBUILD_HANDOVER_HANDOVER_H_
#define TFBUILD_HANDOVER_HANDOVER_H_

#include <deque>
#include <optional>
#include <vector>

#include "tensorflow/lite/c/common.h"
#include "xnnpack.h"

namespace tfbuild {

// XNNPACK reads these while it makes a runtime.
using Scales = std::deque<std::vector<float>>;

struct Delegation {
  xnn_subgraph_t graph;  // Null while the delegate only asks what it could take.
  const TfLiteTensor* tensors;
  const std::vector<uint32_t>& ids;  // XNNPACK's for those tensors.
  Scales& scales;
  bool takes_int8;
};

// Defines the node in the graph. Empty for one that is left to the delegate's own visitors.
std::optional<TfLiteStatus> HandOver(const Delegation& delegation, const TfLiteRegistration& kernel,
                                     const TfLiteNode& node);

}  // namespace tfbuild

#endif
