#include "tfbuild_vendor/src/strided/strided.h"

#include <algorithm>

namespace tfbuild {
namespace {

struct Axis {
  Index size, step[3];
};

// The axes from the innermost out, with neighbours joined where they form one run. At least two.
absl::InlinedVector<Axis, 8> JoinedAxes(const View& out, const View& x, const View& y) {
  absl::InlinedVector<Axis, 8> axes;
  for (int i = out.sizes.size() - 1; i >= 0; --i) {
    const Axis axis = {out.sizes[i], {out.steps[i], x.steps[i], y.steps[i]}};
    if (axis.size == 1) continue;
    bool continues = !axes.empty();
    for (int k = 0; continues && k < 3; ++k) {
      continues = axis.step[k] == axes.back().step[k] * axes.back().size;
    }
    if (continues) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  while (axes.size() < 2) axes.push_back({1, {1, 1, 1}});
  return axes;
}

template <int kSize>
void CopyBlock(char* out, const char* in, const Block& block) {
  struct Element {
    char bytes[kSize];
  };
  const Index to = block.column_step[0], from = block.column_step[1], columns = block.columns;
  for (Index row = 0; row < block.rows; ++row) {
    auto* target = reinterpret_cast<Element*>(out) + block.start[0] + row * block.row_step[0];
    auto* source = reinterpret_cast<const Element*>(in) + block.start[1] + row * block.row_step[1];
    if (to == 1 && from == 1) {
      std::memmove(target, source, columns * kSize);
    } else if (to == 1 && from == 0) {
      std::fill_n(target, columns, Element(*source));
    } else {
      for (Index i = 0; i < columns; ++i) target[i * to] = source[i * from];
    }
  }
}

}  // namespace

View::View(const Index* dimensions, int rank) : sizes(dimensions, dimensions + rank), steps(rank) {
  Index step = 1;
  for (int i = rank - 1; i >= 0; --i) {
    steps[i] = step;
    step *= sizes[i];
  }
}

View& View::Narrow(int axis, Index first, Index size, Index stride) {
  start += first * steps[axis];
  sizes[axis] = size;
  steps[axis] = size > 1 ? steps[axis] * stride : 0;  // The stride of one element may be huge.
  return *this;
}

View& View::BroadcastTo(const View& other) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1) Narrow(i, 0, other.sizes[i], 0);
  }
  return *this;
}

View View::First() const {
  View first = *this;
  std::fill(first.sizes.begin(), first.sizes.end(), 1);
  return first;
}

void Walk(const Device& device, const View& out, const View& x, const View& y,
          const Eigen::TensorOpCost& element_cost, absl::FunctionRef<void(const Block&)> visit) {
  Index count = 1;
  for (Index size : out.sizes) count *= size;
  if (count == 0) return;
  const auto axes = JoinedAxes(out, x, y);
  const Axis &columns = axes[0], &rows = axes[1];

  auto visit_range = [&](Index at, Index end) {
    while (at < end) {
      Block block = {1, 0, {out.start, x.start, y.start}};
      Index rest = at;
      for (const Axis& axis : axes) {
        for (int k = 0; k < 3; ++k) block.start[k] += rest % axis.size * axis.step[k];
        rest /= axis.size;
      }
      std::copy_n(rows.step, 3, block.row_step);
      std::copy_n(columns.step, 3, block.column_step);
      block.columns = std::min(columns.size - at % columns.size, end - at);
      if (block.columns == columns.size) {
        block.rows = std::min(rows.size - at / columns.size % rows.size, (end - at) / columns.size);
      }
      visit(block);
      at += block.rows * block.columns;
    }
  };
  if (Eigen::TensorCostModel<Device>::numThreads(count, element_cost, device.numThreads()) == 1) {
    return visit_range(0, count);
  }
  // Threads take whole rows or whole vectors, so that their number changes no rounding.
  const Index unit = rows.size > 1 ? columns.size : 64;
  auto round_up = [unit](Index size) { return (size + unit - 1) / unit * unit; };
  device.parallelFor(count, element_cost, round_up, visit_range);
}

void CopyBytes(const Device& device, void* out, const View& to, const void* in, const View& from,
               int element_size) {
  static constexpr decltype(&CopyBlock<1>) kBySize[] = {CopyBlock<1>, CopyBlock<2>, CopyBlock<4>,
                                                        CopyBlock<8>, CopyBlock<16>};
  const auto copy = kBySize[__builtin_ctz(element_size)];
  Walk(device, to, from, from, Eigen::TensorOpCost(element_size, element_size, 0),
       [&](const Block& block) {
         copy(static_cast<char*>(out), static_cast<const char*>(in), block);
       });
}

std::pair<View, View> Tiling(const View& out, const View& in) {
  View to(nullptr, 0), from(nullptr, 0);
  for (size_t i = 0; i < in.sizes.size(); ++i) {
    const Index size = in.sizes[i], repeats = size ? out.sizes[i] / size : 0;
    to.sizes.insert(to.sizes.end(), {repeats, size});
    to.steps.insert(to.steps.end(), {size * out.steps[i], out.steps[i]});
    from.steps.insert(from.steps.end(), {0, in.steps[i]});
  }
  from.sizes = to.sizes;
  return {to, from};
}

std::vector<Reflection> Reflections(View& middle, const Indices& before, const Indices& after,
                                    int skip) {
  std::vector<Reflection> reflections;
  for (size_t i = 0; i < before.size(); ++i) {
    const Index end = middle.sizes[i] - after[i];
    reflections.push_back({View(middle).Narrow(i, end, after[i]),
                           View(middle).Narrow(i, end - 1 - skip, after[i], -1)});
    reflections.push_back({View(middle).Narrow(i, before[i] - 1, before[i], -1),
                           View(middle).Narrow(i, before[i] + skip, before[i])});
    middle.Narrow(i, before[i], end - before[i]);
  }
  std::reverse(reflections.begin(), reflections.end());
  return reflections;
}

}  // namespace tfbuild
