#include "tfbuild_vendor/src/training/multiply.h"

#include <algorithm>
#include <cstring>
#include <memory>

#pragma clang fp contract(fast)

namespace tfbuild {
namespace {

typedef float Vector __attribute__((vector_size(32), aligned(4)));

constexpr Index kLanes = 8;
// A tile of the product fills 12 of the 16 vector registers.
constexpr Index kTileRows = 6, kTileColumns = 2 * kLanes;
// A packed block of b stays in the second cache, and a tile's rows of a in the first.
constexpr Index kBlockDepth = 256, kBlockColumns = 192, kBlockRows = 48;
constexpr Index kJobRows = 768;
constexpr Index kMultiplicationsPerCycle = 16;

Index Parts(Index whole, Index part) { return (whole + part - 1) / part; }

Vector& At(float* place) { return *reinterpret_cast<Vector*>(place); }
const Vector& At(const float* place) { return *reinterpret_cast<const Vector*>(place); }

bool IsRun(const Index* offsets, Index count) {
  Index gaps = 0;
  for (Index i = 1; i < count; ++i) gaps |= offsets[i] - offsets[0] - i;
  return gaps == 0;
}

// A part of one matrix.
template <typename Element>
struct Part {
  Element* data;
  const Index *rows, *columns;

  Part From(Index row, Index column) const { return {data, rows + row, columns + column}; }
};

struct Scratch {
  alignas(64) float a[kBlockRows * kBlockDepth], b[kBlockDepth * kBlockColumns];
};

template <int... kOrder>
Vector Mix(Vector x, Vector y) {
  return __builtin_shufflevector(x, y, kOrder...);
}

void Transpose(Vector (&x)[8]) {
  Vector y[8], z[8];
  for (int i = 0; i < 8; i += 2) {
    y[i] = Mix<0, 8, 1, 9, 4, 12, 5, 13>(x[i], x[i + 1]);
    y[i + 1] = Mix<2, 10, 3, 11, 6, 14, 7, 15>(x[i], x[i + 1]);
  }
  for (int i : {0, 1, 4, 5}) {
    z[i + i % 2] = Mix<0, 1, 8, 9, 4, 5, 12, 13>(y[i], y[i + 2]);
    z[i + i % 2 + 1] = Mix<2, 3, 10, 11, 6, 7, 14, 15>(y[i], y[i + 2]);
  }
  for (int i = 0; i < 4; ++i) {
    x[i] = Mix<0, 1, 2, 3, 8, 9, 10, 11>(z[i], z[i + 4]);
    x[i + 4] = Mix<4, 5, 6, 7, 12, 13, 14, 15>(z[i], z[i + 4]);
  }
}

// Copies b into panels, each a tile wide and filled up with zeros.
void PackB(Part<const float> b, Index depth, Index width, float* packed) {
  const auto place = [&](Index k, Index j) {
    return packed + j / kTileColumns * kTileColumns * depth + k * kTileColumns + j % kTileColumns;
  };
  const Index whole = width / kLanes * kLanes;
  bool runs[kBlockColumns / kLanes];
  for (Index j = 0; j < whole; j += kLanes) runs[j / kLanes] = IsRun(b.columns + j, kLanes);
  Index done = 0;
  if (std::all_of(runs, runs + whole / kLanes, [](bool run) { return run; })) {
    for (; done < depth; ++done) {
      const float* row = b.data + b.rows[done];
      for (size_t j = 0; j < whole; j += kLanes) At(place(done, j)) = At(row + b.columns[j]);
    }
  } else {
    while (done + kLanes <= depth && IsRun(b.rows + done, kLanes)) done += kLanes;
    for (Index j = 0; j < whole; j += kLanes) {
      float* panel = place(0, j);
      for (Index k = 0; k < done; k += kLanes) {
        Vector square[kLanes];
        for (int i = 0; i < kLanes; ++i) square[i] = At(b.data + b.rows[k] + b.columns[j + i]);
        Transpose(square);
        for (int i = 0; i < kLanes; ++i) At(panel + (k + i) * kTileColumns) = square[i];
      }
    }
  }
  for (Index j = 0; j < Parts(width, kTileColumns) * kTileColumns; ++j) {
    float* column = place(0, j);
    for (Index k = j < whole ? done : 0; k < depth; ++k) {
      column[k * kTileColumns] = j < width ? b.data[b.rows[k] + b.columns[j]] : 0;
    }
  }
}

// Copies a whole block of a, whose rows lie side by side, so that each tile's part is one run.
Part<const float> PackA(Part<const float> a, Index depth, float* packed) {
  static const Offsets rows =
      Along({{kBlockRows / kTileRows, kTileRows * kBlockDepth}, {kTileRows, 1}});
  static const Offsets columns = Along({{kBlockDepth, kTileRows}});
  for (Index k = 0; k < depth; ++k) {
    const float* column = a.data + a.rows[0] + a.columns[k];
    for (Index i = 0; i < kBlockRows; i += kTileRows) {
      std::memcpy(packed + i * kBlockDepth + k * kTileRows, column + i, sizeof(float[kTileRows]));
    }
  }
  return {packed, rows.data(), columns.data()};
}

// One block of the depth, for some columns of c.
struct Pass {
  const float* packed;
  Index depth, width;
  bool adds, in_runs;  // Whether c holds earlier blocks' sums, and has no gaps within a tile's row.
  const float* bias;
  bool relu;
};

template <int kRows>
void MultiplyRows(Part<const float> a, Part<float> c, Pass pass) {
  const float* rows[kRows];
  for (int i = 0; i < kRows; ++i) rows[i] = a.data + a.rows[i];
  const float* b = pass.packed;
  for (Index j = 0; j < pass.width; j += kTileColumns) {
    for (int i = 0; i < kRows; ++i) __builtin_prefetch(c.data + c.rows[i] + c.columns[j], 1);
    Vector sums[kRows][2] = {};
#pragma unroll 4
    for (Index k = 0; k < pass.depth; ++k, b += kTileColumns) {
      const Index column = a.columns[k];
      const Vector left = At(b), right = At(b + kLanes);
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        sums[i][0] += rows[i][column] * left;
        sums[i][1] += rows[i][column] * right;
      }
    }
    const Index width = std::min(kTileColumns, pass.width - j);
    if (pass.in_runs && width == kTileColumns) {
      const auto each = [&](auto visit) __attribute__((always_inline)) {
#pragma unroll
        for (int i = 0; i < 2 * kRows; ++i) {
          const Index lane = i % 2 * kLanes;
          visit(sums[i / 2][i % 2], c.data + c.rows[i / 2] + c.columns[j] + lane, j + lane);
        }
      };
      if (pass.adds) each([](Vector& sum, float* out, Index) { sum += At(out); });
      if (pass.bias) each([&](Vector& sum, float*, Index at) { sum += At(pass.bias + at); });
      if (pass.relu) each([](Vector& sum, float*, Index) { sum = sum < 0 ? 0 : sum; });
      each([](Vector& sum, float* out, Index) { At(out) = sum; });
      continue;
    }
    float tile[kRows][kTileColumns];
#pragma unroll
    for (int i = 0; i < kRows; ++i) At(tile[i]) = sums[i][0], At(tile[i] + kLanes) = sums[i][1];
#pragma nounroll
    for (int i = 0; i < kRows; ++i) {
      for (Index lane = 0; lane < width; ++lane) {
        float sum = tile[i][lane], &out = c.data[c.rows[i] + c.columns[j + lane]];
        if (pass.adds) sum += out;
        if (pass.bias) sum += pass.bias[j + lane];
        out = pass.relu && sum < 0 ? 0 : sum;
      }
    }
  }
}

// One thread's work, for at most kBlockColumns columns.
void MultiplyPart(Part<const float> a, Part<const float> b, Part<float> c, Index height,
                  Index width, Index depth, Finish finish) {
  static constexpr decltype(&MultiplyRows<1>) kByRows[] = {MultiplyRows<1>, MultiplyRows<2>,
                                                           MultiplyRows<3>, MultiplyRows<4>,
                                                           MultiplyRows<5>, MultiplyRows<6>};
  thread_local const std::unique_ptr<Scratch> scratch(new Scratch);
  Pass pass = {scratch->b, 0, width, false, true};
  for (Index j = 0; j + kTileColumns <= width; j += kTileColumns) {
    pass.in_runs &= IsRun(c.columns + j, kTileColumns);
  }
  for (Index k = 0, left = std::max<Index>(1, Parts(depth, kBlockDepth)); left; --left) {
    pass.depth = std::min(depth - k, Parts(depth - k, left * kLanes) * kLanes);
    if (left == 1) pass.bias = finish.bias, pass.relu = finish.relu;
    PackB(b.From(k, 0), pass.depth, width, scratch->b);
    for (Index top = 0; top < height; top += kBlockRows) {
      const Index count = std::min(kBlockRows, height - top);
      Part<const float> block = a.From(top, k);
      if (count == kBlockRows && width > 2 * kTileColumns && IsRun(block.rows, count)) {
        block = PackA(block, pass.depth, scratch->a);
      }
      for (Index i = 0, rows; i < count; i += rows) {
        rows = Parts(count - i, Parts(count - i, kTileRows));  // Even, since one row is slow.
        kByRows[rows - 1](block.From(i, 0), c.From(top + i, 0), pass);
      }
    }
    k += pass.depth;
    pass.adds = true;
  }
}

// For a small product of long rows: each job sums a slice of the depth, and those are added up.
void MultiplyInSlices(const Workers& workers, const Matrices<const float>& a,
                      const Matrices<const float>& b, const Matrices<float>& c, Index slices) {
  const Index height = c.rows.size(), width = c.columns.size(), depth = b.rows.size();
  const Index size = height * width, slice = Parts(depth, slices * kLanes) * kLanes;
  const Offsets rows = Along({{height, width}}), columns = Along({{width, 1}});
  slices = Parts(depth, slice);
  const std::unique_ptr<float[]> sums(new float[slices * size]);
  workers.run(slices, [&](int job) {
    const Index k = job * slice;
    for (Index j = 0; j < width; j += kBlockColumns) {
      MultiplyPart({a.data + a.batches[0], a.rows.data(), &a.columns[k]},
                   {b.data + b.batches[0], &b.rows[k], &b.columns[j]},
                   {&sums[job * size], rows.data(), &columns[j]}, height,
                   std::min(kBlockColumns, width - j), std::min(slice, depth - k), {});
    }
  });
  for (Index job = 1; job < slices; ++job) {
    for (Index i = 0; i < size; ++i) sums[i] += sums[job * size + i];
  }
  for (Index i = 0; i < height; ++i) {
    float* row = c.data + c.batches[0] + c.rows[i];
    for (Index j = 0; j < width; ++j) row[c.columns[j]] = sums[i * width + j];
  }
}

}  // namespace

Offsets Along(const std::vector<Stride>& axes) {
  Index size = 1;
  for (const Stride& axis : axes) size *= axis.count;
  Offsets offsets(size);
  Index filled = 1;
  for (auto axis = axes.rbegin(); size && axis != axes.rend(); ++axis) {
    const auto [count, step] = *axis;
    if (filled == 1) {
      for (Index i = 0; i < count; ++i) offsets[i] = i * step;
    } else {
      for (Index i = 1; i < count; ++i) {
        for (Index j = 0; j < filled; ++j) offsets[i * filled + j] = offsets[j] + i * step;
      }
    }
    filled *= count;
  }
  return offsets;
}

void Multiply(const Workers& workers, const Matrices<const float>& a,
              const Matrices<const float>& b, const Matrices<float>& c, Finish finish) {
  const Index batches = c.batches.size(), height = c.rows.size(), width = c.columns.size();
  const Index depth = b.rows.size();
  if (!batches || !height || !width) return;
  const Index jobs = workers.JobsFor(batches * height * width * depth / kMultiplicationsPerCycle);
  const bool is_deep = depth >= jobs * kBlockDepth && depth > 4 * std::max(height, width);
  if (jobs > 1 && batches == 1 && is_deep && !finish.bias && !finish.relu) {
    return MultiplyInSlices(workers, a, b, c, jobs);
  }

  // Each part packs its own columns of b, so narrow parts are cheaper than low ones.
  Index down = Parts(height, kJobRows), across = Parts(width, kBlockColumns);
  while (batches * down * across < jobs) ++(height / down > 3 * width / across ? down : across);
  const Index part_height = Parts(height, down * kBlockRows) * kBlockRows;
  const Index part_width = Parts(width, across * kTileColumns) * kTileColumns;
  down = Parts(height, part_height), across = Parts(width, part_width);
  workers.Share(batches * down * across, jobs, [&](int, Index first, Index end) {
    for (Index part = first; part < end; ++part) {
      const Index j = part % across * part_width, i = part / across % down * part_height;
      const Index batch = part / across / down;
      MultiplyPart({a.data + a.batches[batch], &a.rows[i], a.columns.data()},
                   {b.data + b.batches[batch], b.rows.data(), &b.columns[j]},
                   {c.data + c.batches[batch], &c.rows[i], &c.columns[j]},
                   std::min(part_height, height - i), std::min(part_width, width - j), depth,
                   {finish.bias ? finish.bias + j : nullptr, finish.relu});
    }
  });
}

}  // namespace tfbuild
