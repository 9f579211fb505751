// Batch normalisation in training, and other work on each channel, in passes that read memory in
// order. oneDNN's kernels take eight channels at a time, and so stride through it.
#ifndef TFBUILD_CHANNELS_H_
#define TFBUILD_CHANNELS_H_

#include "tfbuild_vendor/src/training/workers.h"

namespace tfbuild {

// A tensor of [outer, count, inner] floats. `inner` is 1 where the channels come last.
struct Channels {
  Index outer, count, inner;
};

void SumChannels(const Workers& workers, Channels shape, const float* x, float* sums);

// Writes y, and each channel's mean and biased variance.
void Normalise(const Workers& workers, Channels shape, float epsilon, bool relu, const float* x,
               const float* scale, const float* offset, float* y, float* mean, float* variance);

void NormaliseGradient(const Workers& workers, Channels shape, float epsilon, const float* dy,
                       const float* x, const float* scale, const float* mean, const float* variance,
                       float* dx, float* dscale, float* doffset);

}  // namespace tfbuild

#endif
