#ifndef TFBUILD_HANDOVER_PRUNE_H_
#define TFBUILD_HANDOVER_PRUNE_H_

#include "xnnpack.h"

namespace tfbuild {

// Removes each node whose outputs nothing reads. XNNPACK aborts on a chain of two.
void DropUnreadNodes(xnn_subgraph_t graph);

}  // namespace tfbuild

#endif
