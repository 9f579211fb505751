#ifndef TFBUILD_LAYERS_FUSE_H_
#define TFBUILD_LAYERS_FUSE_H_

#include "tfbuild_vendor/src/weights/packed_weights.h"
#include "xnnpack.h"

namespace tfbuild {

// Puts nodes of our own in place of those that we have faster kernels for. `flags` are those for
// the runtime, and may gain one.
#ifdef __x86_64__
void FuseLayers(xnn_subgraph_t graph, uint32_t& flags, PackedWeights& weights);
#else
inline void FuseLayers(xnn_subgraph_t, uint32_t&, PackedWeights&) {}
#endif

}  // namespace tfbuild

#endif
