#ifndef TFBUILD_LOADING_STABLEHLO_H_
#define TFBUILD_LOADING_STABLEHLO_H_

#include "tfbuild_vendor/src/loading/graph.h"

namespace tfbuild {

// The subgraph that is part of this operator, or -1.
int InnerSubgraph(int code, const tflite::Operator& source);

// Adds an operator that is newer than this Lite and no composite, or refuses it by name.
void AddNewerOperator(Graph& graph, int code, const tflite::Operator& source, Node node);

}  // namespace tfbuild

#endif
