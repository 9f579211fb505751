// The same numbers in another form. Each returns a tensor's index, and makes it only once.
#ifndef TFBUILD_LOADING_FORMS_H_
#define TFBUILD_LOADING_FORMS_H_

#include "tfbuild_vendor/src/loading/graph.h"

namespace tfbuild {

// Of a constant, or of a quantised or boolean tensor. Any other is returned as it is.
int AsFloats(Graph& graph, int index);

// Of a constant of at most 8 bits, whose scales are not by block.
int AsInt8(Graph& graph, int index, bool merge_equal_scales = false);

// Of weights of at most 4 bits with zero points of 0, which become 8.
Quantized AsUnsigned4Bit(Graph& graph, const Quantized& weights);

// Makes `output` a constant that holds `input`'s real numbers. False if that is no such constant.
bool FoldToFloats(Graph& graph, int input, int output);

// Adds the node that fills a tensor of any type from one of floats.
void FromFloats(Graph& graph, int floats, int output);

}  // namespace tfbuild

#endif
