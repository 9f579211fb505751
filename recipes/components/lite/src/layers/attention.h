// softmax(queries x keys * scale + mask) x values, a few rows at a time, so that the scores stay in
// the cache.
#ifndef TFBUILD_LAYERS_ATTENTION_H_
#define TFBUILD_LAYERS_ATTENTION_H_

#include <memory>

#include "tfbuild_vendor/src/layers/own_node.h"
#include "tfbuild_vendor/src/layers/windows.h"

namespace tfbuild {

class Attention : public OwnNode {
 public:
  // If attention starts at this node, puts one node in place of all of its nodes.
  static std::unique_ptr<Attention> Replace(xnn_subgraph& graph, xnn_node& first);

 private:
  // One of the two matrix products. Its right-hand side is packed at each run.
  struct Product {
    size_t depth, columns;
    bool transposed;
    std::vector<Panel> panels;
    std::vector<uint32_t> starts;
    size_t packed_size;  // In floats, for each matrix.
    const float* right;
    float* packed;
  };

  bool Absorb(const xnn_subgraph& graph, const xnn_node& node, uint32_t scores);
  void Arrange(Product& product) const;
  void Multiply(const Product& product, size_t matrix, const float* left, size_t rows,
                float* output) const;
  Plan Schedule(size_t threads) override;
  void Connect(const xnn_value* values, void* output, void* workspace) override;
  void Prepare(size_t task) const override;
  void Run(size_t thread, size_t task) const override;

  const Kernels* kernels_ = nullptr;
  size_t matrices_ = 0, rows_ = 0;
  Product keys_ = {}, values_ = {};
  float scale_ = 1;
  bool past_softmax_ = false;
  uint32_t mask_id_ = XNN_INVALID_VALUE_ID;
  std::vector<size_t> mask_starts_;  // For each matrix.
  size_t mask_stride_ = 0;
  const float *queries_ = nullptr, *mask_ = nullptr;
  float *scores_ = nullptr, *output_ = nullptr;
};

}  // namespace tfbuild

#endif
