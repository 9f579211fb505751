// A float convolution or max pool, and the elementwise steps after it.
#ifndef TFBUILD_LAYERS_FUSED_LAYER_H_
#define TFBUILD_LAYERS_FUSED_LAYER_H_

#include <memory>
#include <vector>

#include "tfbuild_vendor/src/layers/own_node.h"
#include "tfbuild_vendor/src/layers/windows.h"
#include "tfbuild_vendor/src/weights/packed_weights.h"

namespace tfbuild {

class FusedLayer : public OwnNode {
 public:
  // Null for a node that is better left to XNNPACK.
  static std::unique_ptr<FusedLayer> For(const xnn_subgraph& graph, const xnn_node& node,
                                         PackedWeights& weights);

  size_t channels() const { return layer_.channels; }
  bool takes_only_bounds() const { return kind_ == kNarrow; }
  bool takes_tensor() const { return inputs_.size() < XNN_MAX_INPUTS; }

  void Clamp(float least, float most);
  void Append(Step::Kind kind);
  // With one constant for all channels, or one for each.
  void Append(Step::Kind kind, const float* constants, size_t count);
  // With a tensor of the output's shape, or one with fewer channels.
  void Append(Step::Kind kind, const xnn_value& tensor);

 private:
  enum Kind { kDense, kNarrow, kDepthwise, kMaxPool };
  struct Packed {
    std::vector<CacheLine> weights;
    std::vector<Panel> panels;
  };

  bool ChooseKernels();
  Packed Pack(const float* weights, const float* biases) const;
  Packed PackNarrow(const float* weights, const float* biases) const;
  Plan Schedule(size_t threads) override;
  void Connect(const xnn_value* values, void* output, void* workspace) override;
  void Prepare(size_t row) const override;
  void Run(size_t thread, size_t task) const override;

  Kind kind_ = kDense;
  const Kernels* kernels_ = nullptr;
  Layer layer_ = {};
  const Packed* packed_ = nullptr;
  std::vector<Step> steps_;  // The inputs are the image, and then the tensor of each that has one.
  std::vector<std::vector<float>> constants_;

  PaddedInput padding_;
  const float* unpadded_ = nullptr;
  float* padded_ = nullptr;
  size_t pixels_per_task_ = 0, panels_per_task_ = 0;
};

}  // namespace tfbuild

#endif
