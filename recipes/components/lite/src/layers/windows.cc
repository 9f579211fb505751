#include "tfbuild_vendor/src/layers/windows.h"

#include "tfbuild_vendor/src/layers/own_node.h"
#include "xnnpack/math.h"

namespace tfbuild {
namespace {

size_t PaddedSize(const Axis& axis) {
  return std::max(axis.before + axis.input, (axis.output - 1) * axis.stride + axis.window);
}

}  // namespace

bool Measure(const xnn_subgraph& graph, const xnn_node& node, Windows& layer) {
  if (!node.num_inputs || node.num_outputs != 1) return false;
  const xnn_value &input = graph.values[node.inputs[0]], &output = graph.values[node.outputs[0]];
  layer.batch = input.shape.dim[0];
  layer.input_channels = FromEnd(input, 0);
  layer.channels = FromEnd(output, 0);
  const auto along = [&](int dimension, int window, int stride, int before) {
    Axis axis = {int(input.shape.dim[dimension]), int(output.shape.dim[dimension]), window, stride,
                 before};
    if (node.flags & XNN_FLAG_TENSORFLOW_SAME_PADDING) {
      axis.before = std::max(0, (axis.output - 1) * stride + window - axis.input) / 2;
    }
    return axis;
  };
  const auto convolve = [&](const auto& p) {
    layer.y = along(1, p.kernel_height, p.subsampling_height, p.input_padding_top);
    layer.x = along(2, p.kernel_width, p.subsampling_width, p.input_padding_left);
    return p.dilation_height == 1 && p.dilation_width == 1;
  };
  if (node.type == xnn_node_type_convolution_2d) {
    const auto& p = node.params.convolution_2d;
    if (!convolve(p) || p.groups != 1) return false;
  } else if (node.type == xnn_node_type_depthwise_convolution_2d) {
    const auto& p = node.params.depthwise_convolution_2d;
    const bool has_kernel = p.kernel_width == 3 || p.kernel_width == 5 || p.kernel_width == 7;
    if (!convolve(p) || p.depth_multiplier != 1 || !has_kernel || layer.x.stride > 2) return false;
  } else if (node.type == xnn_node_type_max_pooling_2d) {
    const auto& p = node.params.pooling_2d;
    if (p.dilation_height != 1 || p.dilation_width != 1) return false;
    layer.y = along(1, p.pooling_height, p.stride_height, p.padding_top);
    layer.x = along(2, p.pooling_width, p.stride_width, p.padding_left);
  } else if (node.type == xnn_node_type_fully_connected) {
    // Each row is an image of one pixel.
    layer.y = layer.x = {1, 1, 1, 1, 0};
    layer.input_channels = FromEnd(graph.values[node.inputs[1]], 0);
    layer.batch = Count(output) / layer.channels;
  } else {
    return false;
  }
  layer.run = layer.x.window * layer.input_channels;
  const size_t padded =
      layer.batch * PaddedSize(layer.y) * PaddedSize(layer.x) * layer.input_channels;
  return std::max(padded, Count(output)) < INT32_MAX;
}

void PaddedInput::Arrange(Windows& layer) {
  const Axis &y = layer.y, &x = layer.x;
  height_ = PaddedSize(y);
  has_padding_ = height_ * PaddedSize(x) != size_t(y.input) * x.input;
  layer.pitch = PaddedSize(x) * layer.input_channels;
  for (size_t row = 0; row < layer.batch * y.output; row++) {
    const size_t start = (row / y.output * height_ + row % y.output * y.stride) * layer.pitch;
    for (int column = 0; column < x.output; column++) {
      starts_.push_back(start + column * x.stride * layer.input_channels);
    }
  }
  layer.starts = starts_.data();
}

std::vector<Panel> Panels(size_t channels, size_t lanes, size_t widest) {
  std::vector<Panel> panels;
  for (size_t first = 0; first < channels; first = panels.back().end) {
    const size_t left = divide_round_up(channels - first, lanes);
    const size_t vectors = divide_round_up(left, divide_round_up(left, widest));
    panels.push_back({first, std::min(channels, first + vectors * lanes)});
  }
  return panels;
}

float* PackPanel(const Panel& panel, size_t channels, size_t lanes, size_t depth,
                 const float* biases, const float* weights, size_t channel_stride,
                 size_t depth_stride, float* packed) {
  const auto write = [&](const float* row, size_t stride) {
    for (size_t first = panel.first; first < panel.end; first += lanes) {
      const float* from = row + std::min(first, channels - lanes) * stride;
      // Every width of vector is a multiple of 8, which the compiler can copy at once.
      for (size_t done = 0; done < lanes; done += 8, packed += 8) {
        if (stride == 1) {
          std::copy_n(from + done, 8, packed);
        } else {
          for (size_t i = 0; i < 8; i++) packed[i] = from[(done + i) * stride];
        }
      }
    }
  };
  const float zero = 0;
  biases ? write(biases, 1) : write(&zero, 0);
  for (size_t at = 0; at < depth; at++) write(weights + at * depth_stride, channel_stride);
  return packed;
}

}  // namespace tfbuild
