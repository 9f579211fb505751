// Operators that move elements about, whatever their type.
#include <cstring>

#include "tfbuild_vendor/src/kernels/tensors.h"

namespace tfbuild {
namespace {

// -1 if it lies outside.
template <typename Coordinate>
int64_t PlaceIn(const Shape& shape, Coordinate coordinate) {
  int64_t place = 0;
  for (size_t axis = 0; axis < shape.size(); axis++) {
    const int64_t at = coordinate(axis);
    if (at < 0 || at >= shape[axis]) return -1;
    place = place * shape[axis] + at;
  }
  return place;
}

size_t Width(const TfLiteTensor& tensor) {
  return tensor.bytes / std::max<size_t>(1, Count(tensor));
}

TfLiteStatus Reverse(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor &input = Input(context, node, 0), &axes = Input(context, node, 1);
  Shape shape = ShapeOf(input);
  const int rank = shape.size();
  std::vector<bool> flipped(rank);
  for (size_t i = 0; i < Count(axes); i++) {
    const int64_t axis = IndexAt(axes, i);
    TF_LITE_ENSURE(context, axis >= -rank && axis < rank);
    flipped[(axis + rank) % rank] = true;
  }
  size_t run = Width(input);
  for (; !shape.empty() && !flipped[shape.size() - 1]; shape.pop_back()) run *= shape.back();
  EachElement(shape, [&](const Shape& at, size_t place) {
    const int64_t from = PlaceIn(
        shape, [&](int axis) { return flipped[axis] ? shape[axis] - 1 - at[axis] : at[axis]; });
    std::memcpy(Output(context, node).data.raw + place * run, input.data.raw + from * run, run);
  });
  return kTfLiteOk;
}

TfLiteStatus PreparePad(TfLiteContext* context, TfLiteNode* node) {
  const auto& pad = OptionsOf<PadOptions>(*node);
  Shape shape = ShapeOf(Input(context, node, 0));
  TF_LITE_ENSURE(context, Count(Input(context, node, 1)) == 1);
  for (const Axes* sizes : {&pad.low, &pad.high, &pad.interior}) {
    TF_LITE_ENSURE(context, sizes->size() == shape.size());
    for (const int64_t size : *sizes) TF_LITE_ENSURE(context, size == int32_t(size));
  }
  for (size_t axis = 0; axis < shape.size(); axis++) {
    const int64_t gaps = std::max(0, shape[axis] - 1) * pad.interior[axis];
    const int64_t size = pad.low[axis] + shape[axis] + gaps + pad.high[axis];
    TF_LITE_ENSURE(context, pad.interior[axis] >= 0 && size >= 0 && size <= INT32_MAX);
    shape[axis] = size;
  }
  return ResizeOutput(context, node, shape);
}

TfLiteStatus Pad(TfLiteContext* context, TfLiteNode* node) {
  const auto& pad = OptionsOf<PadOptions>(*node);
  const TfLiteTensor &input = Input(context, node, 0), &output = Output(context, node);
  const Shape shape = ShapeOf(output);
  const size_t width = Width(output);
  for (size_t at = 0; at < output.bytes; at += width) {
    std::memcpy(output.data.raw + at, Input(context, node, 1).data.raw, width);
  }
  EachElement(ShapeOf(input), [&](const Shape& at, size_t from) {
    const int64_t to = PlaceIn(
        shape, [&](int axis) { return pad.low[axis] + at[axis] * (pad.interior[axis] + 1); });
    if (to >= 0) std::memcpy(output.data.raw + to * width, input.data.raw + from * width, width);
  });
  return kTfLiteOk;
}

// A gather's result and a scatter's updates are both a batch of windows on the operand.
class Windows {
 public:
  Windows(TfLiteContext* context, TfLiteNode* node)
      : options_(OptionsOf<WindowOptions>(*node)),
        indices_(Input(context, node, 1)),
        operand_(ShapeOf(Input(context, node, 0))),
        batch_(ShapeOf(indices_)) {
    for (size_t axis = 0; axis < operand_.size(); axis++) {
      if (!Has(options_.collapsed_dims, axis)) spanned_.push_back(axis);
    }
    if (uint64_t(options_.index_vector_dim) >= batch_.size()) return;
    const auto vector = batch_.begin() + options_.index_vector_dim;
    std::for_each(vector + 1, batch_.end(), [&](int size) { stride_ *= size; });
    length_ = *vector;
    batch_.erase(vector);
  }

  bool IsValid() const {
    const auto all_below = [](const Axes& axes, uint64_t end) {
      return std::all_of(axes.begin(), axes.end(), [&](uint64_t axis) { return axis < end; });
    };
    const Axes& window = options_.window_dims;
    return window.size() == spanned_.size() && options_.index_map.size() == length_ &&
           std::is_sorted(window.begin(), window.end(), std::less_equal<>()) &&
           all_below(window, rank()) && all_below(options_.index_map, operand_.size());
  }

  size_t rank() const { return batch_.size() + spanned_.size(); }

  // `size` takes an axis of the operand, and the axis of the windows that runs along it.
  template <typename Size>
  Shape ShapeWith(Size size) const {
    Shape shape = batch_;
    for (size_t i = 0; i < spanned_.size(); i++) {
      const int axis = options_.window_dims[i];
      shape.insert(shape.begin() + axis, size(spanned_[i], axis));
    }
    return shape;
  }

  // Calls `visit` with each element's place in the windows, and in the operand if it lies there.
  template <typename Visit>
  void Each(const Shape& shape, Visit visit) const {
    Axes inner(operand_.size());
    EachElement(shape, [&](const Shape& at, size_t place) {
      size_t window = 0;
      for (size_t axis = 0; axis < at.size(); axis++) {
        if (!Has(options_.window_dims, axis)) window = window * shape[axis] + at[axis];
      }
      const size_t first = window / stride_ * stride_ * length_ + window % stride_;
      std::fill(inner.begin(), inner.end(), 0);
      for (size_t i = 0; i < length_; i++) {
        const int axis = options_.index_map[i];
        const int64_t start = IndexAt(indices_, first + i * stride_);
        // A gather moves its window inside, and a scatter drops what sticks out.
        inner[axis] =
            options_.slice_sizes.empty()
                ? std::clamp<int64_t>(start, INT32_MIN, INT32_MAX)
                : std::clamp<int64_t>(start, 0, operand_[axis] - options_.slice_sizes[axis]);
      }
      for (size_t i = 0; i < spanned_.size(); i++)
        inner[spanned_[i]] += at[options_.window_dims[i]];
      const int64_t found = PlaceIn(operand_, [&](int axis) { return inner[axis]; });
      if (found >= 0) visit(place, found);
    });
  }

 private:
  static bool Has(const Axes& axes, int64_t axis) {
    return std::count(axes.begin(), axes.end(), axis);
  }

  const WindowOptions& options_;
  const TfLiteTensor& indices_;
  Shape operand_, batch_, spanned_;
  size_t length_ = 1, stride_ = 1;  // Of an index vector.
};

TfLiteStatus PrepareGather(TfLiteContext* context, TfLiteNode* node) {
  const Windows windows(context, node);
  const Axes& sizes = OptionsOf<WindowOptions>(*node).slice_sizes;
  const Shape operand = ShapeOf(Input(context, node, 0));
  const auto fits = [](int64_t size, int whole) { return size > 0 && size <= whole; };
  TF_LITE_ENSURE(context, windows.IsValid());
  TF_LITE_ENSURE(context,
                 std::equal(sizes.begin(), sizes.end(), operand.begin(), operand.end(), fits));
  return ResizeOutput(context, node, windows.ShapeWith([&](int axis, int) { return sizes[axis]; }));
}

TfLiteStatus Gather(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor &input = Input(context, node, 0), &output = Output(context, node);
  const size_t width = Width(input);
  Windows(context, node).Each(ShapeOf(output), [&](size_t to, size_t from) {
    std::memcpy(output.data.raw + to * width, input.data.raw + from * width, width);
  });
  return kTfLiteOk;
}

TfLiteStatus PrepareScatter(TfLiteContext* context, TfLiteNode* node) {
  const Windows windows(context, node);
  const Shape updates = ShapeOf(Input(context, node, 2));
  TF_LITE_ENSURE(context, windows.IsValid() && updates.size() == windows.rank());
  TF_LITE_ENSURE(context,
                 updates == windows.ShapeWith([&](int, int axis) { return updates[axis]; }));
  return ResizeLikeInput(context, node);
}

template <typename T>
T Combined(int combiner, T old, T update) {
  switch (combiner) {
    case kTfLiteBuiltinAdd:
      return old + update;
    case kTfLiteBuiltinMul:
      return old * update;
    case kTfLiteBuiltinMaximum:
      return std::max(old, update);
    default:
      return std::min(old, update);
  }
}

TfLiteStatus Scatter(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteTensor &updates = Input(context, node, 2), &output = Output(context, node);
  const int combiner = OptionsOf<WindowOptions>(*node).combiner;
  const size_t width = Width(output);
  std::copy_n(Input(context, node, 0).data.raw, output.bytes, output.data.raw);
  Windows(context, node).Each(ShapeOf(updates), [&](size_t from, size_t to) {
    const TfLitePtrUnion &in = updates.data, &out = output.data;
    if (combiner < 0) {
      std::memcpy(out.raw + to * width, in.raw + from * width, width);
    } else if (output.type == kTfLiteFloat32) {
      out.f[to] = Combined(combiner, out.f[to], in.f[from]);
    } else if (output.type == kTfLiteInt32) {
      out.i32[to] = Combined(combiner, out.i32[to], in.i32[from]);
    } else {
      out.i64[to] = Combined(combiner, out.i64[to], in.i64[from]);
    }
  });
  return kTfLiteOk;
}

}  // namespace

const TfLiteRegistration kReverse = Kernel(ResizeLikeInput, Reverse, kTfLiteBuiltinReverseV2);
const TfLiteRegistration kPad = Kernel(PreparePad, Pad, kTfLiteBuiltinCustom, "STABLEHLO_PAD");
const TfLiteRegistration kGather =
    Kernel(PrepareGather, Gather, kTfLiteBuiltinCustom, "STABLEHLO_GATHER");
const TfLiteRegistration kScatter =
    Kernel(PrepareScatter, Scatter, kTfLiteBuiltinCustom, "STABLEHLO_SCATTER");

}  // namespace tfbuild
