#ifndef TFBUILD_LAYERS_FUSE_H_
#define TFBUILD_LAYERS_FUSE_H_

#include <memory>
#include <vector>

#include "xnnpack.h"

namespace tfbuild {

// What a fused graph's runtime uses, and must not outlive.
using FusedLayers = std::vector<std::shared_ptr<void>>;

// Replaces float convolutions and max pools, and the elementwise nodes after them, with our own
// kernels. `flags` are those for the runtime, and may gain one.
#ifdef __x86_64__
FusedLayers FuseLayers(xnn_subgraph_t graph, uint32_t& flags);
#else
inline FusedLayers FuseLayers(xnn_subgraph_t, uint32_t&) { return {}; }
#endif

}  // namespace tfbuild

#endif
