#include "tfbuild_vendor/src/layers/attention.h"

#include "xnnpack/hardware-config.h"
#include "xnnpack/math.h"

namespace tfbuild {
namespace {

// A multiple of every tile's height.
constexpr size_t kRowsPerTask = 24;

// Of floats, and with a matrix on each side for each of the output's. XNNPACK packs constants once.
bool IsPlainProduct(const xnn_subgraph& graph, const xnn_node& node) {
  if (node.type != xnn_node_type_batch_matrix_multiply) return false;
  const xnn_value &left = graph.values[node.inputs[0]], &right = graph.values[node.inputs[1]];
  const xnn_value& output = graph.values[node.outputs[0]];
  const auto matrices = [](const xnn_value& value) {
    return Count(value) / FromEnd(value, 0) / FromEnd(value, 1);
  };
  return left.datatype == xnn_datatype_fp32 && right.datatype == xnn_datatype_fp32 && !right.data &&
         matrices(left) == matrices(output) && matrices(right) == matrices(output) &&
         FromEnd(left, 0) < INT32_MAX / kRowsPerTask;
}

}  // namespace

std::unique_ptr<Attention> Attention::Replace(xnn_subgraph& graph, xnn_node& first) {
  if (!IsPlainProduct(graph, first)) return nullptr;
  const xnn_value &queries = graph.values[first.inputs[0]],
                  &scores = graph.values[first.outputs[0]];
  auto made = std::make_unique<Attention>();
  made->rows_ = FromEnd(scores, 1);
  made->keys_ = {FromEnd(queries, 0), FromEnd(scores, 0), bool(first.flags & XNN_FLAG_TRANSPOSE_B)};
  made->matrices_ = Count(scores) / made->rows_ / made->keys_.columns;

  std::vector<xnn_node*> chain = {&first};
  xnn_node* last;
  for (;; chain.push_back(last)) {
    const xnn_value& value = graph.values[chain.back()->outputs[0]];
    const std::vector<xnn_node*> readers = Readers(graph, value);
    if (readers.size() != 1 || Count(value) != Count(scores) || FromEnd(value, 1) != made->rows_ ||
        FromEnd(value, 0) != made->keys_.columns) {
      return nullptr;
    }
    last = readers[0];
    if (made->past_softmax_ && IsPlainProduct(graph, *last) && last->inputs[0] == value.id) break;
    if (!made->Absorb(graph, *last, value.id)) return nullptr;
  }
  const xnn_value& output = graph.values[last->outputs[0]];
  made->values_ = {made->keys_.columns, FromEnd(output, 0),
                   bool(last->flags & XNN_FLAG_TRANSPOSE_B)};
  const size_t narrowest = std::min(made->keys_.columns, made->values_.columns);
  if (narrowest < 8) return nullptr;
  made->kernels_ =
      xnn_init_hardware_config()->use_x86_avx512f && narrowest >= 16 ? &kAvx512 : &kAvx2;
  made->Arrange(made->keys_);
  made->Arrange(made->values_);

  made->inputs_ = {queries.id, first.inputs[1], last->inputs[1]};
  if (made->mask_id_ != XNN_INVALID_VALUE_ID) made->inputs_.push_back(made->mask_id_);
  for (xnn_node* node : chain) Remove(graph, *node);
  *last = made->Node(output.id);
  return made;
}

bool Attention::Absorb(const xnn_subgraph& graph, const xnn_node& node, uint32_t scores) {
  if (node.type == xnn_node_type_static_reshape) return true;
  if (past_softmax_) return false;
  if (node.type == xnn_node_type_softmax) return past_softmax_ = true;
  if (node.type != xnn_node_type_binary_elementwise || mask_id_ != XNN_INVALID_VALUE_ID)
    return false;
  const xnn_value& other = graph.values[node.inputs[node.inputs[0] == scores]];
  if (IsBinary(node, xnn_binary_multiply) && other.data && Count(other) == 1) {
    scale_ *= *static_cast<const float*>(other.data);
    return true;
  }
  if (!IsBinary(node, xnn_binary_add) || FromEnd(other, 0) != keys_.columns) return false;
  const xnn_value& sum = graph.values[node.outputs[0]];
  mask_id_ = other.id;
  mask_stride_ = FromEnd(other, 1) > 1 ? keys_.columns : 0;
  for (size_t matrix = 0; matrix < matrices_; matrix++) {
    size_t start = 0, stride = FromEnd(other, 1) * keys_.columns;
    for (size_t axis = 2, rest = matrix; axis < sum.shape.num_dims; rest /= FromEnd(sum, axis++)) {
      start += rest % FromEnd(sum, axis) % FromEnd(other, axis) * stride;
      stride *= FromEnd(other, axis);
    }
    mask_starts_.push_back(start);
  }
  return true;
}

void Attention::Arrange(Product& product) const {
  product.panels = Panels(product.columns, kernels_->lanes, kernels_->panel_vectors);
  for (Panel& panel : product.panels) {
    panel.weights = product.packed_size;
    product.packed_size += (1 + product.depth) * round_up(panel.end - panel.first, kernels_->lanes);
  }
  for (size_t row = 0; row < kRowsPerTask; row++) product.starts.push_back(row * product.depth);
}

OwnNode::Plan Attention::Schedule(size_t threads) {
  const size_t packed = matrices_ * (keys_.packed_size + values_.packed_size);
  return {2 * matrices_, matrices_ * divide_round_up(rows_, kRowsPerTask),
          (packed + threads * kRowsPerTask * keys_.columns) * sizeof(float)};
}

void Attention::Connect(const xnn_value* values, void* output, void* workspace) {
  const auto floats = [&](uint32_t id) { return static_cast<const float*>(values[id].data); };
  queries_ = floats(inputs_[0]);
  keys_.right = floats(inputs_[1]);
  values_.right = floats(inputs_[2]);
  mask_ = mask_starts_.empty() ? nullptr : floats(mask_id_);
  output_ = static_cast<float*>(output);
  keys_.packed = static_cast<float*>(workspace);
  values_.packed = keys_.packed + matrices_ * keys_.packed_size;
  scores_ = values_.packed + matrices_ * values_.packed_size;
}

void Attention::Prepare(size_t task) const {
  const Product& product = task % 2 ? values_ : keys_;
  const size_t matrix = task / 2, depth = product.depth, columns = product.columns;
  for (const Panel& panel : product.panels) {
    PackPanel(panel, columns, kernels_->lanes, depth, nullptr,
              product.right + matrix * depth * columns, product.transposed ? depth : 1,
              product.transposed ? 1 : columns,
              product.packed + matrix * product.packed_size + panel.weights);
  }
}

void Attention::Multiply(const Product& product, size_t matrix, const float* left, size_t rows,
                         float* output) const {
  Layer layer = {};
  layer.y.window = 1;
  layer.channels = product.columns;
  layer.starts = product.starts.data();
  layer.run = product.depth;
  layer.input = left;
  layer.weights = product.packed + matrix * product.packed_size;
  layer.output = output;
  for (const Panel& panel : product.panels) kernels_->dense(layer, panel, 0, rows);
}

void Attention::Run(size_t thread, size_t task) const {
  const size_t tasks = divide_round_up(rows_, kRowsPerTask), keys = keys_.columns;
  const size_t matrix = task / tasks, first = task % tasks * kRowsPerTask;
  const size_t rows = std::min(kRowsPerTask, rows_ - first), row = matrix * rows_ + first;
  float* scores = scores_ + thread * kRowsPerTask * keys;
  Multiply(keys_, matrix, queries_ + row * keys_.depth, rows, scores);
  for (size_t i = 0; i < rows; i++) {
    const float* mask = mask_ ? mask_ + mask_starts_[matrix] + (first + i) * mask_stride_ : nullptr;
    kernels_->softmax(scores + i * keys, keys, scale_, mask);
  }
  Multiply(values_, matrix, scores, rows, output_ + row * values_.columns);
}

}  // namespace tfbuild
