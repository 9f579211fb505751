// A float layer, and the elementwise steps that follow it, as the kernels see them.
#ifndef TFBUILD_LAYERS_LAYER_H_
#define TFBUILD_LAYERS_LAYER_H_

#include <cstddef>
#include <cstdint>

namespace tfbuild {

// Applied to a layer's sums while they are still in registers.
struct Step {
  enum Kind { kAtLeast, kAtMost, kAdd, kMultiply, kPrelu, kHardSwish, kSwish };
  Kind kind;
  float bound = 0;
  // The operand. Constants have a stride of 0, and channels that it lacks are zero.
  const float* data = nullptr;
  size_t stride = 0;
  size_t channels = 0;
};

// One spatial direction of a window that slides over an image.
struct Axis {
  int input, output, window, stride, before;
};

// Images are NHWC.
struct Windows {
  Axis y, x;
  size_t batch, input_channels, channels;
  // Dense layers read a padded input. Each window is `y.window` runs of numbers, `pitch` apart,
  // and starts at its pixel's entry in `starts`.
  const uint32_t* starts;
  size_t run, pitch;
};

struct Layer : Windows {
  const float* input;
  const float* weights;
  float* output;
  const Step* steps;
  size_t step_count;
};

// Output channels from `first` to `end`. All are whole vectors: where the channels do not divide
// into those, the last vector overlaps the one before it.
struct Panel {
  size_t first, end;
  size_t weights;  // An index into the layer's.
};

struct Kernels {
  size_t lanes;
  size_t panel_vectors;
  // Weights: the panel's biases, and then its weights for each place in the window.
  void (*dense)(const Layer&, const Panel&, size_t pixel, size_t end);
  // For panels of 1 or 4 channels, with vectors along the runs.
  // Weights: the biases, padded to a vector, and then each channel's for each vector of the window.
  void (*narrow)(const Layer&, const Panel&, size_t pixel, size_t end);
  // For windows 3, 5 or 7 wide, and strides of 1 or 2 across. Weights: as dense, in 1-vector
  // panels.
  void (*depthwise)(const Layer&, size_t row);
  void (*max_pool)(const Layer&, size_t row);
  // Of scale * row + mask, in place, for at least a vector of numbers. The mask may be null.
  void (*softmax)(float* row, size_t count, float scale, const float* mask);
};

extern const Kernels kAvx2, kAvx512;

}  // namespace tfbuild

#endif
