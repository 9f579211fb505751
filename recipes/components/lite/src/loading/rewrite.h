#ifndef TFBUILD_LOADING_REWRITE_H_
#define TFBUILD_LOADING_REWRITE_H_

#include "tfbuild_vendor/src/loading/graph.h"

namespace tfbuild {

// Adds the node to the graph, or else nodes that do its work and that this Lite gets right.
void AddRewritten(Graph& graph, Node node);

// Adds what gives `to` the real numbers that `from` has.
void AddCopy(Graph& graph, int from, int to);

}  // namespace tfbuild

#endif
