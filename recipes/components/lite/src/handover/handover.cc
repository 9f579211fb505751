#include "tfbuild_vendor/src/handover/handover.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/context_util.h"
#include "tensorflow/lite/c/builtin_op_data.h"

namespace tfbuild {
namespace {

using Shape = std::vector<size_t>;
using tflite::TfLiteIntArrayView;

struct Value {
  uint32_t id;
  Shape shape;
};

size_t Count(const Shape& shape, size_t from = 0) {
  return std::accumulate(shape.begin() + from, shape.end(), size_t{1}, std::multiplies<>());
}

bool IsConstantInt32(const TfLiteTensor& tensor) {
  return tensor.type == kTfLiteInt32 && tensor.data.raw &&
         (tensor.allocation_type == kTfLiteMmapRo || tensor.allocation_type == kTfLitePersistentRo);
}

// Lite has prepared the node, so its shapes and options are known to fit together.
class Node {
 public:
  Node(xnn_subgraph_t graph, const TfLiteNode& node, const TfLiteTensor* tensors,
       const std::vector<uint32_t>& ids)
      : graph_(graph), node_(node), tensors_(tensors), ids_(ids) {}

  bool failed() const { return failed_; }

  // Whether the first `count` inputs and all outputs hold numbers of one kind that XNNPACK has, and
  // the other inputs are constants.
  bool Fits(int count) const {
    const TfLiteTensor& first = Input(0);
    const bool quantized = (first.type == kTfLiteInt8 || first.type == kTfLiteUInt8) &&
                           first.quantization.type == kTfLiteAffineQuantization &&
                           std::isnormal(first.params.scale) && first.params.scale > 0;
    const auto fits = [&](int index) {
      const TfLiteTensor& tensor = tensors_[index];
      return tensor.type == first.type && tensor.bytes && !tensor.sparsity &&
             tensor.dims->size <= XNN_MAX_TENSOR_DIMS &&
             (!quantized || (tensor.params.scale == first.params.scale &&
                             tensor.params.zero_point == first.params.zero_point));
    };
    for (int i = 0; i < node_.inputs->size; i++) {
      if (!(i < count ? fits(node_.inputs->data[i]) : IsConstantInt32(Input(i)))) return false;
    }
    const TfLiteIntArrayView outputs(node_.outputs);
    return (quantized || first.type == kTfLiteFloat32) &&
           std::all_of(outputs.begin(), outputs.end(), fits);
  }

  bool FitsFloat() const { return Input(0).type == kTfLiteFloat32 && Fits(1); }

  // Each of these returns whether XNNPACK can do the node's work.

  bool OnlyReshape() {
    if (!Fits(1)) return false;
    if (graph_) Reshape(In(0), Out(0));
    return true;
  }

  // Not with XNNPACK's own, which gives NaN for zero.
  bool ReciprocalRoot() {
    if (!FitsFloat()) return false;
    if (!graph_) return true;
    alignas(64) static constexpr float kOne[XNN_EXTRA_BYTES] = {1};
    const Value root = New(In(0).shape), one = New({}, kOne);
    Check(xnn_define_unary(graph_, xnn_unary_square_root, nullptr, In(0).id, root.id, 0));
    Check(xnn_define_binary(graph_, xnn_binary_divide, nullptr, one.id, root.id, Out(0).id, 0));
    return true;
  }

  bool Reduce(xnn_reduce_operator which) {
    if (!FitsFloat() || !Input(0).dims->size || !Input(1).bytes) return false;
    if (!graph_) return true;
    std::set<size_t> distinct;
    for (size_t i = 0; i < Input(1).bytes / sizeof(int32_t); i++) {
      distinct.insert(Axis(Input(1).data.i32[i], In(0)));
    }
    const Shape axes(distinct.begin(), distinct.end());
    Shape kept = In(0).shape;
    for (const size_t axis : axes) kept[axis] = 1;
    Into(Out(0), kept, [&](const Value& sums) {
      Check(xnn_define_static_reduce(graph_, which, axes.size(), axes.data(), In(0).id, sums.id,
                                     XNN_FLAG_KEEP_DIMS));
    });
    return true;
  }

  bool Transpose() {
    if (!Fits(1)) return false;
    if (!graph_) return true;
    const Value input = In(0);
    Shape order, of_long_axes;
    for (size_t i = 0; i < input.shape.size(); i++) {
      order.push_back(Axis(Input(1).data.i32[i], input));
      if (input.shape[order.back()] > 1) of_long_axes.push_back(order.back());
    }
    if (std::is_sorted(of_long_axes.begin(), of_long_axes.end())) {
      Reshape(input, Out(0));
    } else {
      Check(xnn_define_static_transpose(graph_, order.size(), order.data(), input.id, Out(0).id, 0));
    }
    return true;
  }

  bool StridedSlice() {
    const auto& options = Options<TfLiteStridedSliceParams>();
    if (!Fits(1) || options.ellipsis_mask || options.new_axis_mask || options.offset) return false;
    const Value input = In(0);
    const size_t given = Input(1).bytes / sizeof(int32_t);
    if (!given || given > input.shape.size()) return false;
    Shape starts(input.shape.size()), sizes = input.shape;
    for (size_t i = 0; i < given; i++) {
      if (Input(3).data.i32[i] != 1) return false;
      const int size = input.shape[i];
      const auto within = [&](int at) { return std::clamp(at < 0 ? at + size : at, 0, size); };
      const int start = options.begin_mask >> i & 1 ? 0 : within(Input(1).data.i32[i]);
      int end = options.end_mask >> i & 1 ? size : within(Input(2).data.i32[i]);
      if (options.shrink_axis_mask >> i & 1) end = start + 1;
      if (end <= start || end > size) return false;
      starts[i] = start;
      sizes[i] = end - start;
    }
    if (Count(sizes) != Count(Out(0).shape)) return false;
    if (graph_) Slice(input, starts, sizes, Out(0));
    return true;
  }

  // For SPLIT_V, and for UNPACK, whose outputs lack the axis.
  bool Split(bool unpack) {
    if (!Fits(1)) return false;
    if (!graph_) return true;
    const Value input = In(0);
    const int axis = Axis(unpack ? Options<TfLiteUnpackParams>().axis : *Input(2).data.i32, input);
    Shape starts(input.shape.size()), sizes = input.shape;
    for (int i = 0; i < node_.outputs->size; i++) {
      sizes[axis] = unpack ? 1 : Out(i).shape[axis];
      Slice(input, starts, sizes, Out(i));
      starts[axis] += sizes[axis];
    }
    return true;
  }

  // For CONCATENATION, and for PACK, whose inputs lack the axis.
  bool Join(bool pack) {
    if (!Fits(node_.inputs->size) || !Out(0).shape.size()) return false;
    if (!pack && Options<TfLiteConcatenationParams>().activation != kTfLiteActNone) return false;
    if (!graph_) return true;
    const Value output = Out(0);
    const int axis = Axis(
        pack ? Options<TfLitePackParams>().axis : Options<TfLiteConcatenationParams>().axis, output);
    const size_t count = node_.inputs->size, rows = Count(output.shape) / Count(output.shape, axis);
    // XNNPACK would call memcpy for each single number. It transposes with vectors.
    const bool interleave = rows > 1 && Count(output.shape, axis) == count;
    std::vector<Value> parts;
    for (size_t i = 0; i < count; i++) {
      Shape shape = In(i).shape;
      if (pack) shape.insert(shape.begin() + axis, 1);
      parts.push_back(Reshaped(In(i), interleave ? Shape{1, rows} : shape));
    }
    if (!interleave) {
      Concatenate(parts, axis, output);
      return true;
    }
    const Value stacked = New({count, rows});
    Concatenate(parts, 0, stacked);
    Into(output, {rows, count}, [&](const Value& turned) {
      Check(xnn_define_static_transpose(graph_, 2, Shape{1, 0}.data(), stacked.id, turned.id, 0));
    });
    return true;
  }

 private:
  template <typename T>
  const T& Options() const {
    return *static_cast<const T*>(node_.builtin_data);
  }
  const TfLiteTensor& Input(int i) const { return tensors_[node_.inputs->data[i]]; }
  Value In(int i) const { return Of(node_.inputs->data[i]); }
  Value Out(int i) const { return Of(node_.outputs->data[i]); }
  Value Of(int index) const {
    const TfLiteIntArrayView dims(tensors_[index].dims);
    return {graph_ ? ids_[index] : XNN_INVALID_VALUE_ID, Shape(dims.begin(), dims.end())};
  }
  static int Axis(int axis, const Value& of) { return axis < 0 ? axis + of.shape.size() : axis; }
  void Check(xnn_status status) { failed_ |= status != xnn_status_success; }

  // A value that only XNNPACK knows, with the first input's kind of numbers.
  Value New(const Shape& shape, const float* constants = nullptr) {
    const TfLiteTensor& like = Input(0);
    Value value = {XNN_INVALID_VALUE_ID, shape};
    Check(like.type == kTfLiteFloat32
              ? xnn_define_tensor_value(graph_, xnn_datatype_fp32, shape.size(), shape.data(),
                                        constants, XNN_INVALID_VALUE_ID, 0, &value.id)
              : xnn_define_quantized_tensor_value(
                    graph_, like.type == kTfLiteInt8 ? xnn_datatype_qint8 : xnn_datatype_quint8,
                    like.params.zero_point, like.params.scale, shape.size(), shape.data(), nullptr,
                    XNN_INVALID_VALUE_ID, 0, &value.id));
    return value;
  }

  void Reshape(const Value& from, const Value& to) {
    Check(xnn_define_static_reshape(graph_, to.shape.size(), to.shape.data(), from.id, to.id, 0));
  }

  Value Reshaped(const Value& from, const Shape& shape) {
    if (from.shape == shape) return from;
    const Value to = New(shape);
    Reshape(from, to);
    return to;
  }

  // Has `define` fill a value of that shape, which ends up in `output`.
  template <typename Define>
  void Into(const Value& output, const Shape& shape, Define define) {
    const Value value = shape == output.shape ? output : New(shape);
    define(value);
    if (shape != output.shape) Reshape(value, output);
  }

  void Slice(const Value& input, const Shape& starts, const Shape& sizes, const Value& output) {
    if (sizes == input.shape) return Reshape(input, output);
    Into(output, sizes, [&](const Value& part) {
      Check(xnn_define_static_slice(graph_, sizes.size(), starts.data(), sizes.data(), input.id,
                                    part.id, 0));
    });
  }

  // XNNPACK joins at most four at a time.
  void Concatenate(const std::vector<Value>& parts, int axis, const Value& output) {
    const auto id = [&](int i) { return parts[i].id; };
    switch (parts.size()) {
      case 1:
        return Reshape(parts[0], output);
      case 2:
        return Check(xnn_define_concatenate2(graph_, axis, id(0), id(1), output.id, 0));
      case 3:
        return Check(xnn_define_concatenate3(graph_, axis, id(0), id(1), id(2), output.id, 0));
      case 4:
        return Check(xnn_define_concatenate4(graph_, axis, id(0), id(1), id(2), id(3), output.id, 0));
    }
    std::vector<Value> groups;
    for (size_t i = 0; i < 4; i++) {
      const std::vector<Value> group(parts.begin() + parts.size() * i / 4,
                                     parts.begin() + parts.size() * (i + 1) / 4);
      Shape shape = output.shape;
      shape[axis] = 0;
      for (const Value& part : group) shape[axis] += part.shape[axis];
      groups.push_back(group.size() == 1 ? group[0] : New(shape));
      if (group.size() > 1) Concatenate(group, axis, groups.back());
    }
    Concatenate(groups, axis, output);
  }

  xnn_subgraph_t graph_;
  const TfLiteNode& node_;
  const TfLiteTensor* tensors_;
  const std::vector<uint32_t>& ids_;
  bool failed_ = false;
};

// XNNPACK needs every size. A node whose outputs are constants has run already.
bool HasFixedSizes(const TfLiteNode& node, const TfLiteTensor* tensors) {
  for (const TfLiteIntArray* indices : {node.inputs, node.outputs}) {
    for (const int index : TfLiteIntArrayView(indices)) {
      if (index < 0 || tensors[index].type == kTfLiteResource) continue;
      const TfLiteAllocationType kind = tensors[index].allocation_type;
      if (kind == kTfLiteDynamic) return false;
      if (kind == kTfLitePersistentRo && indices == node.outputs) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<TfLiteStatus> HandOver(xnn_subgraph_t graph, int code, const TfLiteNode& lite_node,
                                     const TfLiteTensor* tensors, const std::vector<uint32_t>& ids) {
  if (!HasFixedSizes(lite_node, tensors)) return kTfLiteError;
  Node node(graph, lite_node, tensors, ids);
  const auto status = [&](bool taken) { return taken && !node.failed() ? kTfLiteOk : kTfLiteError; };
  switch (code) {
    case kTfLiteBuiltinExpandDims:
    case kTfLiteBuiltinSqueeze:
      return status(node.OnlyReshape());
    case kTfLiteBuiltinTranspose:
      return status(node.Transpose());
    case kTfLiteBuiltinStridedSlice:
      return status(node.StridedSlice());
    case kTfLiteBuiltinSplitV:
    case kTfLiteBuiltinUnpack:
      return status(node.Split(code == kTfLiteBuiltinUnpack));
    case kTfLiteBuiltinConcatenation:
    case kTfLiteBuiltinPack:
      return status(node.Join(code == kTfLiteBuiltinPack));
    case kTfLiteBuiltinRsqrt:
      return status(node.ReciprocalRoot());
    case kTfLiteBuiltinMean:
    case kTfLiteBuiltinSum:
      if (!node.FitsFloat()) return std::nullopt;
      return status(node.Reduce(code == kTfLiteBuiltinMean ? xnn_reduce_mean : xnn_reduce_sum));
    default:
      return std::nullopt;
  }
}

}  // namespace tfbuild
