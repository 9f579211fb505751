// abseil's containers as Python's. Its string_view and optional are the standard ones here.
#ifndef TFBUILD_ABSL_CASTERS_H_
#define TFBUILD_ABSL_CASTERS_H_

#include "absl/container/flat_hash_map.h"
#include "pybind11/stl.h"

namespace pybind11::detail {

template <typename Key, typename Value, typename... Rest>
struct type_caster<absl::flat_hash_map<Key, Value, Rest...>>
    : map_caster<absl::flat_hash_map<Key, Value, Rest...>, Key, Value> {};

}  // namespace pybind11::detail

#endif
