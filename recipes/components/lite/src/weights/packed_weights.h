// Each new size makes new XNNPACK runtimes, and packing their weights would be most of that work.
#ifndef TFBUILD_WEIGHTS_PACKED_WEIGHTS_H_
#define TFBUILD_WEIGHTS_PACKED_WEIGHTS_H_

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "tensorflow/lite/c/common.h"
#include "xnnpack.h"

namespace tfbuild {

// XNNPACK has 32 bits for the layouts of its own.
enum OwnLayout : int64_t { kFloatPanels = -1, kIntegerPanels = -2 };

// A layout, and the places of a layer's weights and biases.
using WeightsKey = std::tuple<int64_t, const void*, const void*>;

// Holds the weights of one model, by subgraph and then by the nodes that a runtime runs.
class WeightsStore {
 public:
  // Layers can share buffers and still pack them with other scales, so a key has one for each.
  using Shelf = std::map<WeightsKey, std::vector<std::shared_ptr<void>>>;

  // Call before making a subgraph's runtimes. Drops what the last ones did not use.
  void StartAnew(const void* subgraph);
  Shelf& ShelfFor(const void* subgraph, const TfLiteIntArray& nodes);

 private:
  std::map<const void*, std::map<std::vector<int>, Shelf>> current_, last_;
};

// What one runtime uses, and must not outlive.
class PackedWeights {
 public:
  // With no store, every layer is packed anew.
  PackedWeights(WeightsStore* store, const void* subgraph, const TfLiteIntArray& nodes);

  // For a runtime with these flags. May be null.
  xnn_weights_cache_t ForXnnpack(uint32_t flags);

  // The next layer with these weights, as `pack` made it now or for an earlier size.
  template <typename Pack>
  auto& Find(OwnLayout layout, const void* weights, const void* biases, Pack pack) {
    std::shared_ptr<void>& place = Next({layout, weights, biases});
    if (!place) place = std::make_shared<decltype(pack())>(pack());
    Keep(place);
    return *static_cast<const decltype(pack())*>(place.get());
  }

  void Keep(std::shared_ptr<void> anything) { kept_.push_back(std::move(anything)); }

 private:
  std::shared_ptr<void>& Next(const WeightsKey& key);

  WeightsStore::Shelf own_, &shelf_;
  std::map<WeightsKey, size_t> seen_;
  std::vector<std::shared_ptr<void>> kept_;
  std::shared_ptr<void>* missed_ = nullptr;
  xnn_weights_cache_provider provider_ = {};
};

}  // namespace tfbuild

#endif
