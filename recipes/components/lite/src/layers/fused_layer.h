// Runs one of our layers as an operator of an XNNPACK runtime.
#ifndef TFBUILD_LAYERS_FUSED_LAYER_H_
#define TFBUILD_LAYERS_FUSED_LAYER_H_

#include <memory>
#include <vector>

#include "tfbuild_vendor/src/layers/layer.h"
#include "xnnpack/subgraph.h"

namespace tfbuild {

class FusedLayer {
 public:
  // Null for a node that is better left to XNNPACK.
  static std::unique_ptr<FusedLayer> For(const xnn_subgraph& graph, const xnn_node& node);

  size_t channels() const { return layer_.channels; }
  bool takes_only_bounds() const { return kind_ == kNarrow; }
  bool takes_tensor() const { return inputs_.size() < XNN_MAX_INPUTS; }

  void Clamp(float least, float most);
  void Append(Step::Kind kind);
  // With one constant for all channels, or one for each.
  void Append(Step::Kind kind, const float* constants, size_t count);
  // With a tensor of the output's shape, or one with fewer channels.
  void Append(Step::Kind kind, const xnn_value& tensor);

  // The node that computes this layer and its steps. This object must outlive the runtime.
  xnn_node Node(uint32_t output);

 private:
  enum Kind { kDense, kNarrow, kDepthwise, kMaxPool };
  struct alignas(64) CacheLine {
    float numbers[16];
  };

  bool ChooseKernels();
  void Pack(const float* weights, const float* biases);
  void FindWindows();
  void Schedule(xnn_operator_data& data, size_t threads);
  void Connect(const xnn_operator_data& data, const xnn_value* values);
  void PadRow(size_t row) const;
  void Run(size_t task) const;

  Kind kind_ = kDense;
  const Kernels* kernels_ = nullptr;
  Layer layer_ = {};
  std::vector<CacheLine> weights_;
  std::vector<Panel> panels_;
  std::vector<uint32_t> starts_;
  std::vector<Step> steps_;
  std::vector<std::vector<float>> constants_;
  std::vector<uint32_t> inputs_;  // The image, and then the tensor of each step that has one.

  size_t padded_height_ = 0;  // 0 if the input needs no padding.
  const float* unpadded_ = nullptr;
  float* padded_ = nullptr;
  size_t pixels_per_task_ = 0, panels_per_task_ = 0;
};

}  // namespace tfbuild

#endif
