#include "tfbuild_vendor/src/layers/short_rows.h"

#include <algorithm>
#include <cstring>

#include "xnnpack/math.h"

namespace tfbuild {
namespace {

constexpr size_t kShortBytes = 512, kTaskBytes = 32 << 10;

class Rows : public OwnNode {
 protected:
  explicit Rows(const xnn_value& input) { inputs_ = {input.id}; }
  void Connect(const xnn_value* values, void* output, void*) override {
    input_ = static_cast<const char*>(values[inputs_[0]].data);
    output_ = static_cast<char*>(output);
  }

  const char* input_ = nullptr;
  char* output_ = nullptr;
};

class Sums : public Rows {
 public:
  Sums(const xnn_value& input, bool mean)
      : Rows(input),
        length_(FromEnd(input, 0)),
        rows_(Count(input) / length_),
        rows_per_task_(kTaskBytes / sizeof(float) / length_),
        scale_(mean ? 1.f / length_ : 1) {}

 private:
  Plan Schedule(size_t) override { return {0, divide_round_up(rows_, rows_per_task_), 0}; }

  void Run(size_t, size_t task) const override {
    typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));
    const size_t first = task * rows_per_task_, end = std::min(first + rows_per_task_, rows_);
    const float* at = reinterpret_cast<const float*>(input_) + first * length_;
    for (size_t row = first; row < end; row++) {
      float sum = 0;
      size_t left = length_;
      if (left >= 8) {
        Four sums = {};
        for (; left >= 8; left -= 8, at += 8) sums += *(const Four*)at + *(const Four*)(at + 4);
        sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      }
#pragma GCC unroll 7
      for (size_t i = 0; i < 7 && i < left; i++) sum += *at++;
      reinterpret_cast<float*>(output_)[row] = sum * scale_;
    }
  }

  const size_t length_, rows_, rows_per_task_;
  const float scale_;
};

// Copies a part of the input to a part of the output.
class Box : public Rows {
 public:
  Box(const xnn_value& input, const xnn_value& output, const xnn_node& node)
      : Rows(input), run_(input.datatype == xnn_datatype_fp32 ? 4 : 1) {
    const bool pads = node.type == xnn_node_type_static_constant_pad;
    if (pads) fill_bytes_ = Count(output) * run_;
    filler_ = node.params.static_pad.padding_value;
    if (run_ == 1) filler_ = uint8_t(filler_) * 0x01010101u;
    size_t from = run_, to = run_;
    for (size_t axis = input.shape.num_dims; axis--;) {
      const size_t size = (pads ? input : output).shape.dim[axis];
      if (pads) {
        to_ += node.params.static_pad.pre_paddings[axis] * to;
      } else {
        from_ += node.params.slice.offsets[axis] * from;
      }
      if (from == run_ && to == run_) {
        run_ *= size;
      } else if (size > 1) {
        axes_.push_back({size, from, to});
      }
      from *= input.shape.dim[axis];
      to *= output.shape.dim[axis];
    }
    if (axes_.empty()) axes_.push_back({1, 0, 0});
  }

  bool is_short() const { return run_ <= kShortBytes; }

 private:
  // Its strides are in bytes.
  struct Axis {
    size_t size, from, to;
  };

  // A line is all of the runs along the innermost axis.
  Plan Schedule(size_t) override {
    lines_ = 1;
    for (size_t i = 1; i < axes_.size(); i++) lines_ *= axes_[i].size;
    lines_per_task_ = divide_round_up(kTaskBytes, run_ * axes_[0].size);
    return {divide_round_up(fill_bytes_, kTaskBytes), divide_round_up(lines_, lines_per_task_), 0};
  }

  void Prepare(size_t task) const override {
    char* at = output_ + task * kTaskBytes;
    const size_t bytes = std::min(kTaskBytes, fill_bytes_ - task * kTaskBytes);
    if (filler_ == uint8_t(filler_) * 0x01010101u) {
      std::memset(at, filler_, bytes);
    } else {
      std::fill_n(reinterpret_cast<uint32_t*>(at), bytes / 4, filler_);
    }
  }

  void Run(size_t, size_t task) const override {
    const size_t end = std::min((task + 1) * lines_per_task_, lines_);
    for (size_t line = task * lines_per_task_; line < end; line++) {
      const char* from = input_ + from_;
      char* to = output_ + to_;
      for (size_t i = 1, rest = line; i < axes_.size(); rest /= axes_[i++].size) {
        from += rest % axes_[i].size * axes_[i].from;
        to += rest % axes_[i].size * axes_[i].to;
      }
      (run_ >= 32   ? Copy<32>
       : run_ >= 16 ? Copy<16>
       : run_ >= 4  ? Copy<4>
                    : Copy<1>)(from, to, axes_[0], run_);
    }
  }

  // The last piece of a run may overlap the one before it.
  template <size_t kPiece>
  static void Copy(const char* from, char* to, Axis axis, size_t run) {
    for (; axis.size--; from += axis.from, to += axis.to) {
      for (size_t at = 0; at < run - kPiece; at += kPiece) {
        std::memcpy(to + at, from + at, kPiece);
        asm("");  // Or GCC calls memcpy for the whole loop.
      }
      std::memcpy(to + run - kPiece, from + run - kPiece, kPiece);
    }
  }

  std::vector<Axis> axes_;  // The innermost first.
  size_t run_, from_ = 0, to_ = 0, fill_bytes_ = 0, lines_ = 0, lines_per_task_ = 0;
  uint32_t filler_;
};

}  // namespace

std::unique_ptr<OwnNode> ForShortRows(const xnn_subgraph& graph, const xnn_node& node) {
  if (node.num_inputs != 1 || node.num_outputs != 1) return nullptr;
  const xnn_value &input = graph.values[node.inputs[0]], &output = graph.values[node.outputs[0]];
  if (node.type == xnn_node_type_static_mean || node.type == xnn_node_type_static_sum) {
    const auto& reduce = node.params.reduce;
    if (input.datatype != xnn_datatype_fp32 || reduce.num_reduction_axes != 1 ||
        size_t(reduce.reduction_axes[0]) + 1 != input.shape.num_dims ||
        FromEnd(input, 0) * sizeof(float) > kShortBytes) {
      return nullptr;
    }
    return std::make_unique<Sums>(input, node.type == xnn_node_type_static_mean);
  }
  if (node.type != xnn_node_type_static_slice && node.type != xnn_node_type_static_constant_pad) {
    return nullptr;
  }
  auto box = std::make_unique<Box>(input, output, node);
  return box->is_short() && input.shape.num_dims == output.shape.num_dims ? std::move(box)
                                                                          : nullptr;
}

}  // namespace tfbuild
