// Where a layer's windows lie in its input.
#ifndef TFBUILD_LAYERS_WINDOWS_H_
#define TFBUILD_LAYERS_WINDOWS_H_

#include <algorithm>
#include <vector>

#include "tfbuild_vendor/src/layers/layer.h"
#include "xnnpack/subgraph.h"

namespace tfbuild {

// Fills in the layer's sizes, for a convolution, a max pool or a dense layer. False for any other
// node, and for one that our kernels lack.
bool Measure(const xnn_subgraph& graph, const xnn_node& node, Windows& layer);

// An input with its padding written out, as the dense kernels read it.
class PaddedInput {
 public:
  // Sets the layer's `starts` and `pitch`.
  void Arrange(Windows& layer);

  bool has_padding() const { return has_padding_; }
  size_t pixels() const { return starts_.size(); }
  size_t height() const { return height_; }

  // Writes one of all the images' rows. `convert` takes where it reads, a count and where it
  // writes.
  template <typename From, typename To, typename Convert>
  void WriteRow(const Windows& layer, size_t row, const From* input, To* padded, To zero,
                Convert convert) const {
    To *at = padded + row * layer.pitch, *end = at + layer.pitch;
    const int y = int(row % height_) - layer.y.before;
    if (y >= 0 && y < layer.y.input) {
      const size_t count = layer.x.input * layer.input_channels;
      at = std::fill_n(at, layer.x.before * layer.input_channels, zero);
      convert(input + (row / height_ * layer.y.input + y) * count, count, at);
      at += count;
    }
    std::fill(at, end, zero);
  }

 private:
  std::vector<uint32_t> starts_;
  size_t height_ = 0;
  bool has_padding_ = false;
};

// Divides channels into panels of about equal width, with at most `widest` vectors.
std::vector<Panel> Panels(size_t channels, size_t lanes, size_t widest);

// Writes a float panel as Kernels::dense reads it. The biases may be null. Returns its end.
float* PackPanel(const Panel& panel, size_t channels, size_t lanes, size_t depth,
                 const float* biases, const float* weights, size_t channel_stride,
                 size_t depth_stride, float* packed);

}  // namespace tfbuild

#endif
