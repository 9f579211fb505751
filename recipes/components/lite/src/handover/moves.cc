// The operators that only move numbers.
#include <algorithm>

#include "tfbuild_vendor/src/handover/node.h"

namespace tfbuild::handover {

bool Node::OnlyReshape() {
  if (!Fits(1)) return false;
  if (graph_) Reshape(In(0), Out(0));
  return true;
}

bool Node::Transpose() {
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

bool Node::StridedSlice() {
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

bool Node::Split(bool unpack) {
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

bool Node::Join(bool pack) {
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

bool Node::PadWithValue() {
  if (node_.inputs->size != 3 || node_.inputs->data[2] < 0) return false;
  const TfLiteTensor &input = Input(0), &sizes = Input(1), &filler = Input(2);
  // Lite's kernel has made sure that all have the same type, and src/loading the same scale.
  if (!Knows(input) || !input.dims->size || input.params.scale != Output().params.scale ||
      input.params.zero_point != Output().params.zero_point || sizes.type != kTfLiteInt32 ||
      sizes.allocation_type != kTfLiteMmapRo || filler.allocation_type != kTfLiteMmapRo) {
    return false;
  }
  if (!graph_) return true;
  Shape before, after;
  for (int axis = 0; axis < input.dims->size; axis++) {
    before.push_back(sizes.data.i32[2 * axis]);
    after.push_back(sizes.data.i32[2 * axis + 1]);
  }
  const int integer = input.type == kTfLiteInt8 ? *filler.data.int8 : *filler.data.uint8;
  const float value =
      IsFloat() ? *filler.data.f : (integer - input.params.zero_point) * input.params.scale;
  Check(xnn_define_static_constant_pad(graph_, before.data(), after.data(), value, In(0).id,
                                       Out(0).id, 0));
  return true;
}

void Node::Slice(const Value& input, const Shape& starts, const Shape& sizes, const Value& output) {
  if (sizes == input.shape) return Reshape(input, output);
  Into(output, sizes, [&](const Value& part) {
    Check(xnn_define_static_slice(graph_, sizes.size(), starts.data(), sizes.data(), input.id,
                                  part.id, 0));
  });
}

// XNNPACK joins at most four at a time.
void Node::Concatenate(const std::vector<Value>& parts, int axis, const Value& output) {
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

}  // namespace tfbuild::handover
