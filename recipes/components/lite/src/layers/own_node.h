// A node of an XNNPACK graph that runs our code.
#ifndef TFBUILD_LAYERS_OWN_NODE_H_
#define TFBUILD_LAYERS_OWN_NODE_H_

#include <vector>

#include "xnnpack/subgraph.h"

namespace tfbuild {

struct alignas(64) CacheLine {
  char bytes[64];
};

// Lite makes a new runtime for new sizes, so the shapes are the ones that it defined.
class OwnNode {
 public:
  virtual ~OwnNode() = default;

  // This object must outlive the runtime.
  xnn_node Node(uint32_t output);

 protected:
  // Prepare's tasks all end before Run's begin.
  struct Plan {
    size_t prepares, runs, workspace_bytes;
  };
  virtual Plan Schedule(size_t threads) = 0;
  virtual void Connect(const xnn_value* values, void* output, void* workspace) = 0;
  virtual void Prepare(size_t task) const {}
  virtual void Run(size_t thread, size_t task) const = 0;

  std::vector<uint32_t> inputs_;
  size_t weight_bytes_ = 0;
};

// Empty for a value that must be stored in any case.
std::vector<xnn_node*> Readers(const xnn_subgraph& graph, const xnn_value& value);

// With its output.
void Remove(xnn_subgraph& graph, xnn_node& node);

inline size_t Count(const xnn_value& value) { return xnn_shape_multiply_all_dims(&value.shape); }

// The size of an axis that is counted from the last, which is 0. Those that it lacks have 1.
inline size_t FromEnd(const xnn_value& value, size_t axis) {
  return axis < value.shape.num_dims ? value.shape.dim[value.shape.num_dims - 1 - axis] : 1;
}

inline bool IsBinary(const xnn_node& node, xnn_binary_operator which) {
  return node.type == xnn_node_type_binary_elementwise && node.binary_operator == which;
}

}  // namespace tfbuild

#endif
