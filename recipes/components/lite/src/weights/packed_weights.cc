#include "tfbuild_vendor/src/weights/packed_weights.h"

#include <utility>

#include "xnnpack/allocator.h"

namespace tfbuild {

void WeightsStore::StartAnew(const void* subgraph) {
  last_[subgraph] = std::exchange(current_[subgraph], {});
}

WeightsStore::Shelf& WeightsStore::ShelfFor(const void* subgraph, const TfLiteIntArray& nodes) {
  const std::vector<int> key(nodes.data, nodes.data + nodes.size);
  current_[subgraph].insert(last_[subgraph].extract(key));
  return current_[subgraph][key];
}

PackedWeights::PackedWeights(WeightsStore* store, const void* subgraph, const TfLiteIntArray& nodes)
    : shelf_(store ? store->ShelfFor(subgraph, nodes) : own_) {}

std::shared_ptr<void>& PackedWeights::Next(const WeightsKey& key) {
  std::vector<std::shared_ptr<void>>& layers = shelf_[key];
  const size_t index = seen_[key]++;
  if (index == layers.size()) layers.emplace_back();
  return layers[index];
}

xnn_weights_cache_t PackedWeights::ForXnnpack(uint32_t flags) {
  // Half precision packs from copies, which have no fixed place.
  if (&shelf_ == &own_ || flags & (XNN_FLAG_HINT_FP16_INFERENCE | XNN_FLAG_FORCE_FP16_INFERENCE)) {
    return nullptr;
  }
  // What XNNPACK calls an offset is the address here.
  provider_.context = this;
  provider_.look_up = [](void* context, const xnn_weights_cache_look_up_key* key) {
    auto& self = *static_cast<PackedWeights*>(context);
    std::shared_ptr<void>& place = self.Next({key->seed, key->kernel, key->bias});
    self.missed_ = place ? nullptr : &place;
    self.Keep(place);
    return place ? reinterpret_cast<size_t>(place.get()) : SIZE_MAX;
  };
  // Small layers come here without looking first, and are not stored.
  provider_.reserve_space = [](void* context, size_t size) {
    auto& self = *static_cast<PackedWeights*>(context);
    self.Keep({xnn_allocate_simd_memory(size + XNN_EXTRA_BYTES), xnn_release_simd_memory});
    return self.kept_.back().get();
  };
  provider_.look_up_or_insert = [](void* context, const xnn_weights_cache_look_up_key*,
                                   void* packed, size_t) {
    auto& self = *static_cast<PackedWeights*>(context);
    if (self.missed_) *std::exchange(self.missed_, nullptr) = self.kept_.back();
    // A convolution comes here with null after it has found its weights.
    return reinterpret_cast<size_t>(packed ?: self.kept_.back().get());
  };
  provider_.is_finalized = [](void*) { return true; };
  provider_.offset_to_addr = [](void*, size_t offset) { return reinterpret_cast<void*>(offset); };
  return &provider_;
}

}  // namespace tfbuild
