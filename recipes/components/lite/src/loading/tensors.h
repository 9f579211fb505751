#ifndef TFBUILD_LOADING_TENSORS_H_
#define TFBUILD_LOADING_TENSORS_H_

#include "tfbuild_vendor/src/loading/graph.h"

namespace tfbuild {

// Defines each of `source`'s tensors that IsNewerTensor. `indices` has their places in the graph.
void DefineNewerTensors(Graph& graph, const tflite::SubGraph& source,
                        const std::vector<int>& indices);

}  // namespace tfbuild

#endif
