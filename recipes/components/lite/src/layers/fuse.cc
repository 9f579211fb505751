#include "tfbuild_vendor/src/layers/fuse.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tfbuild_vendor/src/handover/prune.h"
#include "tfbuild_vendor/src/layers/attention.h"
#include "tfbuild_vendor/src/layers/fused_layer.h"
#include "tfbuild_vendor/src/layers/integer_layer.h"
#include "tfbuild_vendor/src/layers/short_rows.h"
#include "xnnpack/hardware-config.h"

namespace tfbuild {
namespace {

bool IsUnary(const xnn_node& node, xnn_unary_operator which) {
  return node.type == xnn_node_type_unary_elementwise && node.unary_operator == which;
}

bool SameShape(const xnn_shape& a, const xnn_shape& b) {
  return std::equal(a.dim, a.dim + a.num_dims, b.dim, b.dim + b.num_dims);
}

bool OnlyAppendsZeroChannels(const xnn_node& node) {
  const auto& pad = node.params.static_pad;
  const auto none = [](const size_t* sizes, int count) {
    return std::count(sizes, sizes + count, 0) == count;
  };
  return node.type == xnn_node_type_static_constant_pad && pad.padding_value == 0 &&
         none(pad.pre_paddings, 4) && none(pad.post_paddings, 3);
}

// Grows a layer by the nodes that follow it.
class Chain {
 public:
  Chain(xnn_subgraph& graph, FusedLayer& layer, xnn_node& first)
      : graph_(graph), layer_(layer), last_(&first) {}

  // The fused node takes the last one's place, where all of its operands are ready.
  void Fuse() {
    while (xnn_node* next = Absorb()) {
      Remove(graph_, *last_);
      last_ = next;
    }
    *last_ = layer_.Node(last_->outputs[0]);
  }

 private:
  const xnn_value& Output(const xnn_node& node) const { return graph_.values[node.outputs[0]]; }

  // Appends the next node's work to the layer, and returns that node.
  xnn_node* Absorb() {
    const xnn_value& sums = Output(*last_);
    const std::vector<xnn_node*> readers = Readers(graph_, sums);
    if (readers.empty()) return nullptr;
    xnn_node& next = *readers.back();
    if (next.num_outputs != 1 || !SameShape(Output(next).shape, sums.shape)) return nullptr;
    if (readers.size() == 1 && IsUnary(next, xnn_unary_clamp)) {
      layer_.Clamp(next.params.unary.clamp.min, next.params.unary.clamp.max);
      return &next;
    }
    if (layer_.takes_only_bounds()) return nullptr;
    if (readers.size() == 2 && IsUnary(*readers[0], xnn_unary_sigmoid) &&
        IsBinary(next, xnn_binary_multiply) &&
        Readers(graph_, Output(*readers[0])) == std::vector{&next}) {
      layer_.Append(Step::kSwish);
      Remove(graph_, *readers[0]);
      return &next;
    }
    if (readers.size() != 1) return nullptr;
    if (IsUnary(next, xnn_unary_hardswish)) {
      layer_.Append(Step::kHardSwish);
    } else if (IsUnary(next, xnn_unary_leaky_relu)) {
      layer_.Append(Step::kPrelu, &next.params.unary.leaky_relu.negative_slope, 1);
    } else if (next.type != xnn_node_type_binary_elementwise || !AbsorbBinary(next, sums)) {
      return nullptr;
    }
    return &next;
  }

  bool AbsorbBinary(const xnn_node& node, const xnn_value& sums) {
    const bool sums_first = node.inputs[0] == sums.id, add = IsBinary(node, xnn_binary_add);
    const xnn_value& other = graph_.values[node.inputs[sums_first ? 1 : 0]];
    const bool arithmetic = add || IsBinary(node, xnn_binary_multiply);
    const Step::Kind kind = add ? Step::kAdd : Step::kMultiply;
    if (!other.data) {
      if (!arithmetic || !SameShape(other.shape, sums.shape) || !layer_.takes_tensor())
        return false;
      layer_.Append(kind, WithoutPadding(other));
      return true;
    }
    const float* constants = static_cast<const float*>(other.data);
    const size_t count = Count(other);
    if (count > 1 && other.shape.dim[other.shape.num_dims - 1] != count) return false;
    if (arithmetic) {
      layer_.Append(kind, constants, count);
    } else if (IsBinary(node, xnn_binary_prelu) && sums_first) {
      layer_.Append(Step::kPrelu, constants, count);
    } else if (IsBinary(node, xnn_binary_maximum) && count == 1) {
      layer_.Clamp(*constants, INFINITY);
    } else if (IsBinary(node, xnn_binary_minimum) && count == 1) {
      layer_.Clamp(-INFINITY, *constants);
    } else {
      return false;
    }
    return true;
  }

  // A shortcut is often padded with zeros to the layer's width, which the kernels can do.
  const xnn_value& WithoutPadding(const xnn_value& value) {
    if (value.producer == XNN_INVALID_NODE_ID || Readers(graph_, value).size() != 1) return value;
    xnn_node& pad = graph_.nodes[value.producer];
    if (!OnlyAppendsZeroChannels(pad) || graph_.values[pad.inputs[0]].data) return value;
    const xnn_value& unpadded = graph_.values[pad.inputs[0]];
    Remove(graph_, pad);
    return unpadded;
  }

  xnn_subgraph& graph_;
  FusedLayer& layer_;
  xnn_node* last_;
};

}  // namespace

void FuseLayers(xnn_subgraph_t graph, uint32_t& flags, PackedWeights& weights) {
  const xnn_hardware_config* cpu = xnn_init_hardware_config();
  // A node that moves could pass a write to a variable.
  const bool has_variables =
      std::any_of(graph->values, graph->values + graph->num_values,
                  [](const xnn_value& value) { return xnn_value_is_persistent(&value); });
  if (!cpu || !cpu->use_x86_avx2 || !cpu->use_x86_fma3 || has_variables ||
      flags & (XNN_FLAG_HINT_FP16_INFERENCE | XNN_FLAG_FORCE_FP16_INFERENCE)) {
    return;
  }
  // XNNPACK's own fusions come first, and must not run again over our nodes.
  xnn_subgraph_optimize(graph, 0);
  flags |= XNN_FLAG_NO_OPERATOR_FUSION;

  xnn_node *const begin = graph->nodes, *const end = begin + graph->num_nodes;
  for (xnn_node* node = begin; node < end; node++) {
    if (std::unique_ptr<FusedLayer> layer = FusedLayer::For(*graph, *node, weights)) {
      Chain(*graph, *layer, *node).Fuse();
      weights.Keep(std::move(layer));
    } else if (std::unique_ptr<IntegerLayer> layer = IntegerLayer::For(*graph, *node, weights)) {
      *node = layer->Node(node->outputs[0]);
      weights.Keep(std::move(layer));
    } else if (std::unique_ptr<Attention> attention = Attention::Replace(*graph, *node)) {
      weights.Keep(std::move(attention));
    }
  }
  // Only now, since a layer may have taken in a pad.
  for (xnn_node* node = begin; node < end; node++) {
    std::unique_ptr<OwnNode> rows = ForShortRows(*graph, *node);
    if (!rows) continue;
    xnn_node* last = node;
    const std::vector<xnn_node*> readers = Readers(*graph, graph->values[node->outputs[0]]);
    if (readers.size() == 1 && readers[0]->type == xnn_node_type_static_reshape) {
      Remove(*graph, *std::exchange(last, readers[0]));
    }
    *last = rows->Node(last->outputs[0]);
    weights.Keep(std::move(rows));
  }
  // Making a runtime starts with a pass that knows nothing of removed nodes.
  DropUnreadNodes(graph);
}

}  // namespace tfbuild
