#include "tfbuild_vendor/src/training/filter_gradient.h"

#include "tfbuild_vendor/src/training/multiply.h"

#pragma clang fp contract(fast)

namespace tfbuild {
namespace {

// The inputs along one axis, with the zeros that the filter reaches on both sides.
Index WithPadding(const Window& w) {
  return std::max(w.padding + w.inputs, (w.outputs - 1) * w.stride + (w.taps - 1) * w.dilation + 1);
}

void Pad(const Workers& workers, const Convolution& c, const float* input, float* padded) {
  const Index height = WithPadding(c.down), row_step = WithPadding(c.across) * c.in_channels;
  const Index run = c.across.inputs * c.in_channels;
  const Index jobs = workers.JobsFor(PaddedSize(c) / 4);
  workers.Share(c.images * height, jobs, [&](int, Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      float* at = padded + row * row_step;
      if (const Index y = row % height - c.down.padding; y >= 0 && y < c.down.inputs) {
        at = std::fill_n(at, c.across.padding * c.in_channels, 0.f);
        at = std::copy_n(input + (row / height * c.down.inputs + y) * run, run, at);
      }
      std::fill(at, padded + (row + 1) * row_step, 0.f);
    }
  });
}

// Adds one row of outputs to the sums of one row of taps.
void AddDepthwiseRow(const Window& w, Index channels, const float* __restrict inputs,
                     const float* __restrict gradients, float* __restrict sums) {
  for (Index output = 0; output < w.outputs; ++output, gradients += channels) {
    for (Index tap = 0; tap < w.taps; ++tap) {
      const Index x = output * w.stride + tap * w.dilation - w.padding;
      if (x < 0 || x >= w.inputs) continue;
      for (Index i = 0; i < channels; ++i) {
        sums[tap * channels + i] += inputs[x * channels + i] * gradients[i];
      }
    }
  }
}

}  // namespace

Index PaddedSize(const Convolution& c) {
  const Index pixels = WithPadding(c.down) * WithPadding(c.across);
  return pixels == c.down.inputs * c.across.inputs ? 0 : c.images * pixels * c.in_channels;
}

// The product of the transposed patches of the input, and the gradient.
void FilterGradient(const Workers& workers, const Convolution& c, const float* input,
                    const float* gradient, float* result, float* padded) {
  if (PaddedSize(c)) Pad(workers, c, input, padded);
  const Index row_step = WithPadding(c.across) * c.in_channels;
  const Matrices<const float> patches = {
      PaddedSize(c) ? padded : input,
      Along({{c.down.taps, c.down.dilation * row_step},
             {c.across.taps, c.across.dilation * c.in_channels},
             {c.in_channels, 1}}),
      Along({{c.images, WithPadding(c.down) * row_step},
             {c.down.outputs, c.down.stride * row_step},
             {c.across.outputs, c.across.stride * c.in_channels}})};
  Multiply(workers, patches, RowMajor(gradient, patches.columns.size(), c.out_channels),
           RowMajor(result, patches.rows.size(), c.out_channels));
}

void DepthwiseFilterGradient(const Workers& workers, const Convolution& c, const float* input,
                             const float* gradient, float* result) {
  const Index channels = c.in_channels, size = c.down.taps * c.across.taps * channels;
  const Index rows = c.images * c.down.outputs;
  const Index jobs = workers.JobsFor(rows * c.across.outputs * size / 4);
  std::vector<std::vector<float>> sums(jobs);
  workers.Share(rows, jobs, [&](int job, Index first, Index end) {
    sums[job].resize(size);
    for (Index row = first; row < end; ++row) {
      for (Index tap = 0; tap < c.down.taps; ++tap) {
        const Index y =
            row % c.down.outputs * c.down.stride + tap * c.down.dilation - c.down.padding;
        if (y < 0 || y >= c.down.inputs) continue;
        AddDepthwiseRow(
            c.across, channels,
            input + (row / c.down.outputs * c.down.inputs + y) * c.across.inputs * channels,
            gradient + row * c.across.outputs * channels,
            &sums[job][tap * c.across.taps * channels]);
      }
    }
  });
  std::fill_n(result, size, 0.f);
  for (const auto& part : sums) {
    for (size_t i = 0; i < part.size(); ++i) result[i] += part[i];
  }
}

}  // namespace tfbuild
