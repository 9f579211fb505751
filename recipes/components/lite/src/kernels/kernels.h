// Kernels for the nodes that src/loading makes. It has checked their tensors' number and types.
#ifndef TFBUILD_KERNELS_KERNELS_H_
#define TFBUILD_KERNELS_KERNELS_H_

#include <cstdint>
#include <vector>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/c/common.h"
#include "tfbuild_vendor/src/kernels/quantized.h"

namespace tfbuild {

// Between floats and int8, uint8 or int16. Unlike Lite's own, infinity saturates.
extern const TfLiteRegistration kQuantize, kDequantize;

// From floats to floats.
extern const TfLiteRegistration kRoundToBfloat16;

// Takes indices, and gives those rows of a table as floats.
extern const TfLiteRegistration kEmbedding;
struct EmbeddingOptions {
  Quantized table;
  const int* shape;
  int rank;
};

// A dense layer on floats, with 4-bit weights whose zero point is 8. Takes an input and maybe
// biases.
extern const TfLiteRegistration kDense4Bit;
struct Dense4BitOptions {
  TfLiteFullyConnectedParams dense;
  Quantized weights;
  int channels, depth;
  const uint16_t* bfloat16_scales;  // Null with a scale for each channel.
};

// REVERSE_V2, along any axes.
extern const TfLiteRegistration kReverse;

// StableHLO's operators, with its names for the options.
using Axes = std::vector<int64_t>;
extern const TfLiteRegistration kGather, kScatter, kPad;
struct WindowOptions {
  Axes window_dims, collapsed_dims, index_map;
  int64_t index_vector_dim;
  Axes slice_sizes;  // For kGather.
  int combiner;      // For kScatter: ADD, MUL, MAXIMUM or MINIMUM, or -1 to overwrite.
};
struct PadOptions {
  Axes low, high, interior;
};

// A node's builtin_data is the address of a pointer to its options.
template <typename Options>
const Options& OptionsOf(const TfLiteNode& node) {
  return **static_cast<const Options* const*>(node.builtin_data);
}

}  // namespace tfbuild

#endif
