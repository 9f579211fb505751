// The gradients of two-dimensional filters. Images have their channels last, and a filter's axes
// are height, width, input and output.
#ifndef TFBUILD_FILTER_GRADIENT_H_
#define TFBUILD_FILTER_GRADIENT_H_

#include "tfbuild_vendor/src/training/workers.h"

namespace tfbuild {

// How the filter moves along one axis. `padding` is that before the first input.
struct Window {
  Index inputs, outputs, taps, stride, dilation, padding;
};

struct Convolution {
  Index images, in_channels, out_channels;
  Window down, across;
};

// The floats that FilterGradient needs as `padded`, for a copy of the input.
Index PaddedSize(const Convolution& shape);

void FilterGradient(const Workers& workers, const Convolution& shape, const float* input,
                    const float* gradient, float* result, float* padded);

// For one output channel to each input channel.
void DepthwiseFilterGradient(const Workers& workers, const Convolution& shape, const float* input,
                             const float* gradient, float* result);

}  // namespace tfbuild

#endif
