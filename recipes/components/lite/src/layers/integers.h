// A dense layer or a convolution on 8-bit inputs, as the kernels see it.
#ifndef TFBUILD_LAYERS_INTEGERS_H_
#define TFBUILD_LAYERS_INTEGERS_H_

#include "tfbuild_vendor/src/layers/layer.h"

namespace tfbuild {

// As XNNPACK's xnn_quantization_params.
struct Scale {
  int32_t zero_point;
  float scale;
};

constexpr size_t kBlock = 32;  // Weights that share a scale, or a part of those.

struct Integers : Windows {
  const char* input;  // Each number has had 128 added, to make it unsigned.
  const char* weights;
  const Scale* scales;  // Of the input. Each serves `pixels_per_scale` of the output's.
  uint32_t pixels_per_scale;
  void* output;
  bool bytes_out;  // Else floats.
  float least, most;
};

// Each 4 bytes of a vector of weights hold a `group` of one channel's. With 4 bits, each is 8 too
// large, and a byte's high half belongs to the later half of the group.
// A panel has three rows of floats: each channel's scale, the sum of its weights, and its bias.
// Then, for each group of each run, come its vectors. In blocks, the scales and sums are those of
// real numbers, and each block's vectors are followed by its scales as bfloat16.
struct IntegerKernel {
  size_t lanes, panel_vectors, group, input_bytes;
  void (*run)(const Integers&, const Panel&, size_t pixel, size_t end);
};

// Where `bits_4` has no `run`, `blocks` serves, with scales of 1.
struct IntegerKernels {
  IntegerKernel bits_8, bits_4, blocks;
};

extern const IntegerKernels kIntegersAvx2, kIntegersVnni;

}  // namespace tfbuild

#endif
