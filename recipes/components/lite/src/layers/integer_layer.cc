#include "tfbuild_vendor/src/layers/integer_layer.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "xnnpack/hardware-config.h"
#include "xnnpack/math.h"

namespace tfbuild {
namespace {

// A sum of this many products of bytes fits in 32 bits.
constexpr size_t kLongestWindow = 1 << 16;

const IntegerKernel* KernelFor(const xnn_value& weights) {
  const xnn_hardware_config& cpu = *xnn_init_hardware_config();
  if (cpu.use_x86_avx512amx || (cpu.use_x86_avxvnni && !cpu.use_x86_avx512vnni)) return nullptr;
  const IntegerKernels& kernels = cpu.use_x86_avx512vnni ? kIntegersVnni : kIntegersAvx2;
  // XNNPACK's vectors would be twice as wide as ours.
  const bool too_narrow = cpu.use_x86_avx512skx && !cpu.use_x86_avx512vnni;
  switch (weights.datatype) {
    case xnn_datatype_qint8:
    case xnn_datatype_qcint8:
      return too_narrow || weights.quantization.zero_point ? nullptr : &kernels.bits_8;
    case xnn_datatype_qcint4:
      if (kernels.bits_4.run) return FromEnd(weights, 0) % 8 ? nullptr : &kernels.bits_4;
      return too_narrow || FromEnd(weights, 0) % kBlock ? nullptr : &kernels.blocks;
    case xnn_datatype_qbint4:
      return &kernels.blocks;
    default:
      return nullptr;
  }
}

// Writes one channel's weights, `stride` bytes from each group to the next. Returns their sum.
float PackBytes(const int8_t* weights, size_t runs, size_t run, size_t group, char* to,
                size_t stride) {
  for (const int8_t* from = weights; from < weights + runs * run; from += run) {
    for (size_t at = 0; at < run; at += group, to += stride) {
      if (group == 4 && at + 4 <= run) {
        std::memcpy(to, from + at, 4);
      } else {
        for (size_t i = 0; i < group && at + i < run; i++) to[i] = from[at + i];
      }
    }
  }
  return std::accumulate(weights, weights + runs * run, 0);
}

// The same for weights of 4 bits, which XNNPACK has side by side.
float PackNibbles(const uint8_t* weights, size_t count, char* to, size_t stride) {
  int sum = 0;
  for (; count; count -= 8, weights += 4, to += stride) {
    for (int i = 0; i < 4; i++) {
      const int early = weights[i / 2] >> i % 2 * 4 & 15,
                late = weights[2 + i / 2] >> i % 2 * 4 & 15;
      to[i] = early | late << 4;
      sum += early + late - 16;
    }
  }
  return sum;
}

}  // namespace

std::unique_ptr<IntegerLayer> IntegerLayer::For(const xnn_subgraph& graph, const xnn_node& node,
                                                PackedWeights& store) {
  Integers layer = {};
  if ((node.type != xnn_node_type_fully_connected && node.type != xnn_node_type_convolution_2d) ||
      !Measure(graph, node, layer)) {
    return nullptr;
  }
  const xnn_value &input = graph.values[node.inputs[0]], &output = graph.values[node.outputs[0]];
  const xnn_value& weights = graph.values[node.inputs[1]];
  const xnn_value* biases = node.num_inputs > 2 ? &graph.values[node.inputs[2]] : nullptr;
  const IntegerKernel* kernel = KernelFor(weights);
  layer.bytes_out = input.datatype == xnn_datatype_qint8;
  if (!kernel || (!layer.bytes_out && input.datatype != xnn_datatype_qdint8) || !weights.data ||
      (biases && !biases->data) || layer.channels < 8 ||
      layer.y.window * layer.run > kLongestWindow) {
    return nullptr;
  }
  auto made = std::make_unique<IntegerLayer>();
  layer.least = node.activation.output_min;
  layer.most = node.activation.output_max;
  layer.pixels_per_scale = layer.y.output * layer.x.output;
  if (layer.bytes_out) {
    const auto& out = output.quantization;
    made->fixed_scale_ = {input.quantization.zero_point, input.quantization.scale / out.scale};
    layer.pixels_per_scale = UINT32_MAX;
    for (float* bound : {&layer.least, &layer.most}) {
      *bound = std::clamp(std::round(*bound / out.scale) + out.zero_point, -128.f, 127.f);
    }
  }
  made->kernel_ = kernel;
  made->layer_ = layer;
  made->padding_.Arrange(made->layer_);
  made->packed_ = &store.Find(kIntegerPanels, weights.data, biases ? biases->data : nullptr, [&] {
    return made->Pack(weights, biases, layer.bytes_out ? output.quantization.zero_point : 0);
  });
  made->layer_.weights = made->packed_->weights.data()->bytes;
  made->weight_bytes_ = made->packed_->weights.size() * sizeof(CacheLine);
  made->inputs_ = {input.id};
  return made;
}

// Lays the weights out as integers.h describes.
IntegerLayer::Packed IntegerLayer::Pack(const xnn_value& weights, const xnn_value* biases,
                                        int output_zero_point) const {
  const bool blocks = kernel_ == &kIntegersAvx2.blocks || kernel_ == &kIntegersVnni.blocks;
  const bool scaled_blocks = weights.datatype == xnn_datatype_qbint4;
  const bool nibbles = blocks || weights.datatype == xnn_datatype_qcint4;
  const size_t depth = layer_.y.window * layer_.run, lanes = kernel_->lanes;
  const size_t group_bytes = nibbles ? 4 : kernel_->group;
  const size_t groups = layer_.y.window * divide_round_up(layer_.run, kernel_->group);
  const size_t channel_bytes =
      3 * sizeof(float) + groups * group_bytes + blocks * depth / kBlock * 2;
  Packed packed = {{}, Panels(layer_.channels, lanes, kernel_->panel_vectors)};
  size_t bytes = 0;
  for (Panel& panel : packed.panels) {
    panel.weights = bytes;
    bytes += round_up(round_up(panel.end - panel.first, lanes) * channel_bytes, sizeof(CacheLine));
  }
  packed.weights.resize(bytes / sizeof(CacheLine));

  const auto& given = weights.quantization;
  const auto* numbers = static_cast<const uint8_t*>(weights.data);
  for (const Panel& panel : packed.panels) {
    const size_t width = round_up(panel.end - panel.first, lanes), stride = width * group_bytes;
    char* start = reinterpret_cast<char*>(packed.weights.data()) + panel.weights;
    for (size_t channel = panel.first; channel < panel.end; channel++) {
      const size_t lane = channel - panel.first;
      float* rows = reinterpret_cast<float*>(start) + lane;
      float &scale = rows[0], &sum = rows[width], &bias = rows[2 * width];
      char* to = start + 3 * width * sizeof(float);
      scale = scaled_blocks                            ? 1
              : weights.datatype == xnn_datatype_qint8 ? given.scale
                                                       : given.channelwise_scale[channel];
      if (!nibbles) {
        sum = PackBytes(reinterpret_cast<const int8_t*>(numbers) + channel * depth, layer_.y.window,
                        layer_.run, group_bytes, to + lane * group_bytes, stride);
      } else if (!blocks) {
        sum = PackNibbles(numbers + channel * depth / 2, depth, to + lane * 4, stride);
      }
      for (size_t at = channel * depth; blocks && at < (channel + 1) * depth; at += kBlock) {
        const xnn_bfloat16 own =
            scaled_blocks ? given.blockwise_scale[at / given.block_size] : xnn_bfloat16(1.f);
        sum += float(own) * PackNibbles(numbers + at / 2, kBlock, to + lane * 4, stride);
        to += kBlock / 8 * stride;
        std::memcpy(to + lane * 2, &own, 2);
        to += width * 2;
      }
      if (biases) {
        bias = layer_.bytes_out
                   ? static_cast<const int32_t*>(biases->data)[channel] * scale * fixed_scale_.scale
                   : static_cast<const float*>(biases->data)[channel];
      }
      bias += output_zero_point;
    }
  }
  packed.panels.push_back({0, 0, bytes});
  return packed;
}

OwnNode::Plan IntegerLayer::Schedule(size_t threads) {
  constexpr size_t kTile = 12, kPrepareBytes = 16 << 10, kInputBytes = 128 << 10;
  const size_t rows = layer_.batch * padding_.height(),
               row_bytes = layer_.pitch * kernel_->input_bytes;
  const size_t panels = packed_->panels.size() - 1, pixels = padding_.pixels();
  rows_per_task_ = divide_round_up(kPrepareBytes, row_bytes);
  // A task's inputs stay in the L2 cache while the panels pass, and each thread has several tasks.
  const size_t fitting = kInputBytes / (layer_.input_channels * kernel_->input_bytes);
  const size_t parts = std::max(divide_round_up(pixels, std::clamp<size_t>(fitting, 48, 384)),
                                threads > 1 ? 4 * threads / panels : 1);
  pixels_per_task_ = round_up(divide_round_up(pixels, parts), kTile);
  // The last group of a run may reach past it, where its weights are 0.
  return {divide_round_up(rows, rows_per_task_), divide_round_up(pixels, pixels_per_task_) * panels,
          rows * row_bytes + sizeof(int32_t)};
}

void IntegerLayer::Connect(const xnn_value* values, void* output, void* workspace) {
  const xnn_value& input = values[inputs_[0]];
  input_ = static_cast<const int8_t*>(input.data);
  padded_ = workspace;
  layer_.input = static_cast<const char*>(workspace);
  layer_.output = output;
  layer_.scales = layer_.bytes_out
                      ? &fixed_scale_
                      : reinterpret_cast<const Scale*>(input.quantization.dynamic_params);
}

void IntegerLayer::Prepare(size_t task) const {
  const auto write = [&](auto* padded) {
    using Unsigned = std::decay_t<decltype(*padded)>;
    const auto raise = [](const int8_t* __restrict from, size_t count, Unsigned* __restrict to) {
      for (size_t i = 0; i < count; i++) to[i] = from[i] + 128;
    };
    const size_t end = std::min((task + 1) * rows_per_task_, layer_.batch * padding_.height());
    for (size_t row = task * rows_per_task_; row < end; row++) {
      const int zero = layer_.scales[layer_.bytes_out ? 0 : row / padding_.height()].zero_point;
      padding_.WriteRow(layer_, row, input_, padded, Unsigned(zero + 128), raise);
    }
  };
  kernel_->input_bytes == 1 ? write(static_cast<uint8_t*>(padded_))
                            : write(static_cast<uint16_t*>(padded_));
}

void IntegerLayer::Run(size_t, size_t task) const {
  const size_t panels = packed_->panels.size() - 1, pixel = task / panels * pixels_per_task_;
  kernel_->run(layer_, packed_->panels[task % panels], pixel,
               std::min(pixel + pixels_per_task_, padding_.pixels()));
}

}  // namespace tfbuild
