// Small XNNPACK graphs, and the plain loops that their answers are checked against.
#ifndef TFBUILD_TESTS_XNNPACK_GRAPH_H_
#define TFBUILD_TESTS_XNNPACK_GRAPH_H_

#include <algorithm>
#include <functional>
#include <numeric>

#include "tfbuild_vendor/src/layers/fuse.h"
#include "tfbuild_vendor/src/tests/checks.h"
#include "xnnpack/hardware-config.h"
#include "xnnpack/subgraph.h"

namespace tfbuild {

using Shape = std::vector<size_t>;

inline size_t Size(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
}

inline void Ok(xnn_status status) { CHECK(status == xnn_status_success); }

class TestGraph {
 public:
  TestGraph() { Ok(xnn_create_subgraph(8, 0, &graph)); }
  ~TestGraph() { xnn_delete_subgraph(graph); }

  // With a scale, its numbers are int8.
  uint32_t Value(const Shape& shape, const void* constants = nullptr, float scale = 0,
                 int zero_point = 0, uint32_t id = XNN_INVALID_VALUE_ID, uint32_t flags = 0) {
    Ok(scale ? xnn_define_quantized_tensor_value(graph, xnn_datatype_qint8, zero_point, scale,
                                                 shape.size(), shape.data(), constants, id, flags,
                                                 &id)
             : xnn_define_tensor_value(graph, xnn_datatype_fp32, shape.size(), shape.data(),
                                       constants, id, flags, &id));
    return id;
  }

  uint32_t External(const Shape& shape, void* data, bool is_output = false, float scale = 0,
                    int zero_point = 0) {
    externals_.push_back({uint32_t(externals_.size()), data});
    return Value(shape, nullptr, scale, zero_point, externals_.back().id,
                 is_output ? XNN_VALUE_FLAG_EXTERNAL_OUTPUT : XNN_VALUE_FLAG_EXTERNAL_INPUT);
  }

  // Returns whether the last node was ours.
  bool Run(WeightsStore* store = nullptr) {
    const TfLiteIntArray no_nodes = {};
    PackedWeights weights(store, nullptr, no_nodes);
    uint32_t flags = 0;
    FuseLayers(graph, flags, weights);
    const bool ours = graph->nodes[graph->num_nodes - 1].type == xnn_node_type_rope;
    static const pthreadpool_t pools[] = {nullptr, pthreadpool_create(3)};
    xnn_runtime_t runtime;
    Ok(xnn_create_runtime_v3(graph, weights.ForXnnpack(flags), pools[seed % 2], flags, &runtime));
    Ok(xnn_setup_runtime(runtime, externals_.size(), externals_.data()));
    Ok(xnn_invoke_runtime(runtime));
    xnn_delete_runtime(runtime);
    return ours;
  }

  xnn_subgraph_t graph = nullptr;

 private:
  std::vector<xnn_external_value> externals_;
};

// A window that slides over images, with SAME padding.
struct Slide {
  size_t batch = Between(1, 2), height = Between(1, 9), width = Between(1, 19);
  size_t depth = Pick({1, 3, 8, 9, 16, 17, 33}), channels = Pick({1, 4, 7, 8, 15, 16, 33, 65, 100});
  uint32_t tall = Between(1, 3), wide = Pick({1, 3, 3, 5}), stride = Between(1, 2);

  Shape Input() const { return {batch, height, width, depth}; }
  Shape Output() const {
    return {batch, (height + stride - 1) / stride, (width + stride - 1) / stride, channels};
  }

  // Calls `visit` with each output pixel, each place in its window and the input pixel there.
  template <typename Visit>
  void Each(Visit visit) const {
    const Shape out = Output();
    const int top = std::max<int>(0, (out[1] - 1) * stride + tall - height) / 2;
    const int left = std::max<int>(0, (out[2] - 1) * stride + wide - width) / 2;
    for (size_t pixel = 0; pixel < batch * out[1] * out[2]; pixel++) {
      for (size_t place = 0; place < tall * wide; place++) {
        const size_t y = pixel / out[2] % out[1] * stride + place / wide - top;
        const size_t x = pixel % out[2] * stride + place % wide - left;
        if (y < height && x < width)
          visit(pixel, place, (pixel / out[2] / out[1] * height + y) * width + x);
      }
    }
  }

  std::vector<double> Convolve(const std::vector<float>& input,
                               const std::vector<float>& weights) const {
    std::vector<double> sums(Size(Output()));
    Each([&](size_t pixel, size_t place, size_t from) {
      for (size_t c = 0; c < channels; c++) {
        const float* own = &weights[(c * tall * wide + place) * depth];
        sums[pixel * channels + c] +=
            std::inner_product(own, own + depth, &input[from * depth], 0.0);
      }
    });
    return sums;
  }

  void Define(TestGraph& g, float least, uint32_t input, uint32_t weights, uint32_t biases,
              uint32_t output) const {
    Ok(xnn_define_convolution_2d(g.graph, 0, 0, 0, 0, tall, wide, stride, stride, 1, 1, 1, depth,
                                 channels, least, INFINITY, input, weights, biases, output,
                                 XNN_FLAG_TENSORFLOW_SAME_PADDING));
  }
};

// With this CPU's best kernels, and then with those for AVX2.
template <typename Test>
void WithEachWidth(Test test) {
  Ok(xnn_initialize(nullptr));
  auto& cpu = const_cast<xnn_hardware_config&>(*xnn_init_hardware_config());
  cpu.use_x86_avx512amx = cpu.use_x86_avxvnni = false;
  if (cpu.use_x86_avx512vnni) test();
  cpu.use_x86_avx512f = cpu.use_x86_avx512skx = cpu.use_x86_avx512vnni = false;
  test();
}

}  // namespace tfbuild

#endif
