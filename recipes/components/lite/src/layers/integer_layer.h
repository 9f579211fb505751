// A dense layer or a convolution with integer weights, on inputs that are int8 or were rounded to
// it.
#ifndef TFBUILD_LAYERS_INTEGER_LAYER_H_
#define TFBUILD_LAYERS_INTEGER_LAYER_H_

#include <memory>

#include "tfbuild_vendor/src/layers/integers.h"
#include "tfbuild_vendor/src/layers/own_node.h"
#include "tfbuild_vendor/src/layers/windows.h"
#include "tfbuild_vendor/src/weights/packed_weights.h"

namespace tfbuild {

class IntegerLayer : public OwnNode {
 public:
  // Null for a node that is better left to XNNPACK.
  static std::unique_ptr<IntegerLayer> For(const xnn_subgraph& graph, const xnn_node& node,
                                           PackedWeights& weights);

 private:
  struct Packed {
    std::vector<CacheLine> weights;
    std::vector<Panel> panels;  // And one more, for their end.
  };

  Packed Pack(const xnn_value& weights, const xnn_value* biases, int output_zero_point) const;
  Plan Schedule(size_t threads) override;
  void Connect(const xnn_value* values, void* output, void* workspace) override;
  void Prepare(size_t task) const override;
  void Run(size_t thread, size_t task) const override;

  const IntegerKernel* kernel_ = nullptr;
  Integers layer_ = {};
  const Packed* packed_ = nullptr;
  Scale fixed_scale_ = {};  // For int8 in and out. It takes the input's steps to the output's.
  PaddedInput padding_;
  const int8_t* input_ = nullptr;
  void* padded_ = nullptr;
  size_t rows_per_task_ = 0, pixels_per_task_ = 0;
};

}  // namespace tfbuild

#endif
