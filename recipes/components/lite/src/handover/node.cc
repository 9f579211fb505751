#include "tfbuild_vendor/src/handover/node.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tensorflow/lite/context_util.h"

namespace tfbuild::handover {
namespace {

using tflite::TfLiteIntArrayView;

bool IsConstantInt32(const TfLiteTensor& tensor) {
  return tensor.type == kTfLiteInt32 && tensor.data.raw &&
         (tensor.allocation_type == kTfLiteMmapRo || tensor.allocation_type == kTfLitePersistentRo);
}

}  // namespace

size_t Count(const Shape& shape, size_t from) {
  return std::accumulate(shape.begin() + from, shape.end(), size_t{1}, std::multiplies<>());
}

bool Node::Knows(const TfLiteTensor& tensor) const {
  const bool quantized = (tensor.type == kTfLiteInt8 || tensor.type == kTfLiteUInt8) &&
                         delegation_.takes_int8 && std::isnormal(tensor.params.scale) &&
                         tensor.params.scale > 0;
  return (quantized || tensor.type == kTfLiteFloat32) && !tensor.sparsity &&
         tensor.dims->size <= XNN_MAX_TENSOR_DIMS;
}

bool Node::Fits(int count) const {
  const TfLiteTensor& first = Input(0);
  const auto fits = [&](int index) {
    const TfLiteTensor& tensor = delegation_.tensors[index];
    if (converts_) return Knows(tensor) && tensor.type != kTfLiteFloat32;
    return tensor.type == first.type && Knows(tensor) &&
           (first.type == kTfLiteFloat32 || (tensor.params.scale == first.params.scale &&
                                             tensor.params.zero_point == first.params.zero_point));
  };
  for (int i = 0; i < node_.inputs->size; i++) {
    if (!(i < count ? fits(node_.inputs->data[i]) : IsConstantInt32(Input(i)))) return false;
  }
  const TfLiteIntArrayView outputs(node_.outputs);
  return std::all_of(outputs.begin(), outputs.end(), fits);
}

Value Node::Of(int index) {
  if (!converts_ || !graph_) return Stored(index);
  if (!floats_.count(index)) {
    floats_[index] = New(Stored(index).shape);
    if (index != node_.outputs->data[0]) Convert(Stored(index), floats_[index]);
  }
  return floats_[index];
}

void Node::Convert(const Value& from, const Value& to) {
  Check(xnn_define_unary(graph_, xnn_unary_convert, nullptr, from.id, to.id, 0));
}

Value Node::Stored(int index) const {
  const TfLiteIntArrayView dims(delegation_.tensors[index].dims);
  return {graph_ ? delegation_.ids[index] : XNN_INVALID_VALUE_ID, Shape(dims.begin(), dims.end())};
}

Value Node::New(const Shape& shape, const float* constants) {
  const TfLiteTensor& like = Input(0);
  Value value = {XNN_INVALID_VALUE_ID, shape};
  Check(IsFloat() ? xnn_define_tensor_value(graph_, xnn_datatype_fp32, shape.size(), shape.data(),
                                            constants, XNN_INVALID_VALUE_ID, 0, &value.id)
                  : xnn_define_quantized_tensor_value(
                        graph_, like.type == kTfLiteInt8 ? xnn_datatype_qint8 : xnn_datatype_quint8,
                        like.params.zero_point, like.params.scale, shape.size(), shape.data(),
                        nullptr, XNN_INVALID_VALUE_ID, 0, &value.id));
  return value;
}

void Node::Reshape(const Value& from, const Value& to) {
  Check(xnn_define_static_reshape(graph_, to.shape.size(), to.shape.data(), from.id, to.id, 0));
}

Value Node::Reshaped(const Value& from, const Shape& shape) {
  if (from.shape == shape) return from;
  const Value to = New(shape);
  Reshape(from, to);
  return to;
}

}  // namespace tfbuild::handover
