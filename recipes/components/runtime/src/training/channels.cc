#include "tfbuild_vendor/src/training/channels.h"

#include <array>
#include <cmath>
#include <vector>

namespace tfbuild {
namespace {

// Visits a tensor in lines, with each element's index and its place in a table of the channels.
// Where the channels come last, a line and the table hold them several times, to fill the vectors.
class Sweep {
 public:
  Sweep(const Workers& workers, Channels shape)
      : workers_(workers),
        shape_(shape),
        size_(shape.outer * shape.count * shape.inner),
        places_(shape.inner > 1 ? shape.count : (255 / shape.count + 1) * shape.count),
        line_(shape.inner > 1 ? shape.inner : places_),
        lines_((size_ + line_ - 1) / line_),
        jobs_(workers.JobsFor(size_ / 2)) {}

  double per_channel() const { return shape_.outer * shape_.inner; }

  template <typename OfChannel>
  std::vector<float> Table(OfChannel value) const {
    std::vector<float> table(places_);
    for (Index i = 0; i < places_; ++i) {
      table[i] = i < shape_.count ? value(i) : table[i - shape_.count];
    }
    return table;
  }

  // out[index] = value(index, place)
  template <typename OfElement>
  void Write(float* out, OfElement value) const {
    workers_.Share(lines_, jobs_, [&](int, Index first, Index end) {
      for (Index line = first; line < end; ++line) WriteLine(line, out, value);
    });
  }

  // Each channel's sums of the kCount terms that terms(index, place) gives.
  template <size_t kCount, typename OfElement>
  std::vector<std::array<double, kCount>> Sum(OfElement terms) const {
    using Totals = std::vector<std::array<double, kCount>>;
    std::vector<Totals> parts(std::min(jobs_, lines_), Totals(shape_.count));
    workers_.Share(lines_, jobs_, [&](int job, Index first, Index end) {
      if (shape_.inner > 1) return SumPlanes<kCount>(first, end, terms, parts[job].data());
      for (; first < end; first += kFloatLines) {
        SumLines<kCount>(first, std::min(end, first + kFloatLines), terms, parts[job].data());
      }
    });
    for (size_t job = 1; job < parts.size(); ++job) {
      for (Index i = 0; i < shape_.count; ++i) {
        for (size_t k = 0; k < kCount; ++k) parts[0][i][k] += parts[job][i][k];
      }
    }
    return std::move(parts[0]);
  }

 private:
  // Sums go on in doubles after this many lines, or elements of one, so that they stay accurate.
  static constexpr Index kFloatLines = 256, kFloatElements = 4096;

  template <typename OfElement>
  void WriteLine(Index line, float* out, OfElement value) const {
    const Index start = line * line_, length = std::min(line_, size_ - start);
    if (shape_.inner > 1) {
      const Index place = line % places_;
#pragma clang loop vectorize(assume_safety)
      for (Index i = start; i < start + length; ++i) out[i] = value(i, place);
    } else {
#pragma clang loop vectorize(assume_safety)
      for (Index i = 0; i < length; ++i) out[start + i] = value(start + i, i);
    }
  }

  template <size_t kCount, typename OfElement>
  void SumPlanes(Index first, Index end, OfElement terms,
                 std::array<double, kCount>* totals) const {
#pragma clang fp reassociate(on)
    for (Index line = first; line < end; ++line) {
      const Index place = line % places_, stop = (line + 1) * line_;
      for (Index start = line * line_; start < stop; start += kFloatElements) {
        float sums[kCount] = {};
        const Index length = std::min(stop - start, +kFloatElements);
#pragma clang loop vectorize(enable)
        for (Index i = start; i < start + length; ++i) {
          const std::array<float, kCount> term = terms(i, place);
          for (size_t k = 0; k < kCount; ++k) sums[k] += term[k];
        }
        for (size_t k = 0; k < kCount; ++k) totals[place][k] += sums[k];
      }
    }
  }

  template <size_t kCount, typename OfElement>
  void SumLines(Index first, Index end, OfElement terms, std::array<double, kCount>* totals) const {
    const Index places = places_;
    std::vector<float> sums(kCount * places);
    float* const sum = sums.data();
    for (Index start = first * places; start < end * places; start += places) {
      const Index length = std::min(places, size_ - start);
#pragma clang loop vectorize(assume_safety)
      for (Index i = 0; i < length; ++i) {
        const std::array<float, kCount> term = terms(start + i, i);
        for (size_t k = 0; k < kCount; ++k) sum[k * places + i] += term[k];
      }
    }
    for (Index repeat = 0; repeat < places; repeat += shape_.count) {
      for (Index i = 0; i < shape_.count; ++i) {
        for (size_t k = 0; k < kCount; ++k) totals[i][k] += sum[k * places + repeat + i];
      }
    }
  }

  const Workers& workers_;
  const Channels shape_;
  const Index size_, places_, line_, lines_, jobs_;
};

}  // namespace

void SumChannels(const Workers& workers, Channels shape, const float* x, float* sums) {
  const auto totals =
      Sweep(workers, shape).Sum<1>([x](Index i, Index) { return std::array{x[i]}; });
  for (Index i = 0; i < shape.count; ++i) sums[i] = totals[i][0];
}

void Normalise(const Workers& workers, Channels shape, float epsilon, bool relu, const float* x,
               const float* scale, const float* offset, float* y, float* mean, float* variance) {
  const Sweep sweep(workers, shape);
  const auto sums = sweep.Sum<1>([x](Index i, Index) { return std::array{x[i]}; });
  for (Index i = 0; i < shape.count; ++i) mean[i] = sums[i][0] / sweep.per_channel();
  const auto means = sweep.Table([&](Index i) { return mean[i]; });
  const auto centred = [x, means = means.data()](Index i, Index at) { return x[i] - means[at]; };

  const auto squares = sweep.Sum<1>(
      [centred](Index i, Index at) { return std::array{centred(i, at) * centred(i, at)}; });
  for (Index i = 0; i < shape.count; ++i) variance[i] = squares[i][0] / sweep.per_channel();

  const auto gains =
      sweep.Table([&](Index i) { return scale[i] / std::sqrt(variance[i] + epsilon); });
  const auto offsets = sweep.Table([&](Index i) { return offset[i]; });
  const float floor = relu ? 0 : -INFINITY;
  sweep.Write(y, [=, gains = gains.data(), offsets = offsets.data()](Index i, Index at) {
    const float value = centred(i, at) * gains[at] + offsets[at];
    return value < floor ? floor : value;
  });
}

void NormaliseGradient(const Workers& workers, Channels shape, float epsilon, const float* dy,
                       const float* x, const float* scale, const float* mean, const float* variance,
                       float* dx, float* dscale, float* doffset) {
  const Sweep sweep(workers, shape);
  const auto means = sweep.Table([&](Index i) { return mean[i]; });
  const auto centred = [x, means = means.data()](Index i, Index at) { return x[i] - means[at]; };
  const auto sums = sweep.Sum<2>(
      [centred, dy](Index i, Index at) { return std::array{dy[i], dy[i] * centred(i, at)}; });
  const auto inverse = sweep.Table([&](Index i) { return 1 / std::sqrt(variance[i] + epsilon); });
  for (Index i = 0; i < shape.count; ++i) {
    doffset[i] = sums[i][0];
    dscale[i] = sums[i][1] * inverse[i];
  }
  const float count = sweep.per_channel();
  const auto gains = sweep.Table([&](Index i) { return scale[i] * inverse[i]; });
  const auto levels = sweep.Table([&](Index i) { return doffset[i] / count; });
  const auto slopes = sweep.Table([&](Index i) { return dscale[i] * inverse[i] / count; });
  sweep.Write(dx, [=, gains = gains.data(), levels = levels.data(), slopes = slopes.data()](
                      Index i, Index at) {
    return (dy[i] - levels[at] - centred(i, at) * slopes[at]) * gains[at];
  });
}

}  // namespace tfbuild
