// The float kernels, written once for any Vector.

constexpr int kLanes = sizeof(Vector) / sizeof(float);
constexpr int kPanelVectors = sizeof(kTileHeights) / sizeof(int) - 1;
typedef float Unaligned __attribute__((vector_size(sizeof(Vector)), aligned(4)));
typedef unsigned Bits __attribute__((vector_size(sizeof(Vector))));
typedef int Lanes __attribute__((vector_size(sizeof(Vector)), aligned(4)));
constexpr int kCounting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE Vector Load(const float* at) { return *reinterpret_cast<const Unaligned*>(at); }
INLINE void Store(float* at, Vector x) { *reinterpret_cast<Unaligned*>(at) = x; }
// Or GCC loads it again for each use.
INLINE void KeepInRegister(Vector& x) { asm("" : "+v"(x)); }
INLINE int Least(int a, int b) { return a < b ? a : b; }
INLINE int Most(int a, int b) { return a > b ? a : b; }

// As 2^n e^t, where |t| <= ln(2) / 2. It is 0 from -88 down, and infinite from 89 up.
INLINE Vector Exp(Vector x) {
  const Vector z = Min(Splat(89.f), Max(Splat(-88.f), x));
  const Vector rounder = Splat(0x1.8p23f + 127);  // Leaves n's biased exponent in the low bits.
  const Vector shifted = MulAdd(z, Splat(1.44269504f), rounder), n = shifted - rounder;
  const Vector t = MulAdd(n, Splat(1.904654e-9f), MulAdd(n, Splat(-0.693147182f), z));
  constexpr float kTaylor[] = {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1, 1};
  Vector series = Splat(1.f / 720);
  EACH(i, 6) series = MulAdd(series, t, Splat(kTaylor[i]));
  return series * (Vector)((Bits)shifted << 23);
}

INLINE Vector Swish(Vector x) { return x / (Exp(-x) + 1); }

INLINE Vector Operand(const Step& step, size_t pixel, size_t channel) {
  const float* at = step.data + pixel * step.stride + channel;
  if (channel + kLanes <= step.channels) return Load(at);
  return channel < step.channels ? LoadFirst(at, step.channels - channel) : Vector{};
}

// Applies the steps to the first `count` pixels of a tile, and stores them.
// Max and Min return their second argument if it is NaN.
template <int H, int W>
INLINE void Finish(const Layer& layer, Vector (&tile)[H][W], size_t pixel, int count,
                   const size_t (&channel)[W]) {
  for (size_t index = 0; index < layer.step_count; index++) {
    const Step step = layer.steps[index];
    switch (step.kind) {
      case Step::kAtLeast:
        EACH(h, H)
          EACH(w, W) tile[h][w] = Max(Splat(step.bound), tile[h][w]);
        break;
      case Step::kAtMost:
        EACH(h, H)
          EACH(w, W) tile[h][w] = Min(Splat(step.bound), tile[h][w]);
        break;
      case Step::kAdd:
        EACH(w, W)
          EACH(h, H)
            if (h < count) tile[h][w] += Operand(step, pixel + h, channel[w]);
        break;
      case Step::kMultiply:
        EACH(w, W)
          EACH(h, H)
            if (h < count) tile[h][w] *= Operand(step, pixel + h, channel[w]);
        break;
      case Step::kPrelu:
        EACH(w, W)
          EACH(h, H) tile[h][w] = ScaleNegative(tile[h][w], Load(step.data + channel[w]));
        break;
      case Step::kHardSwish:
        EACH(h, H)
          EACH(w, W) {
            const Vector ramp = MulAdd(tile[h][w], Splat(1.f / 6), Splat(0.5f));
            tile[h][w] *= Min(Splat(1), Max(Vector{}, ramp));
          }
        break;
      case Step::kSwish:
        EACH(h, H)
          EACH(w, W) tile[h][w] = Swish(tile[h][w]);
        break;
    }
  }
  const size_t stride = layer.channels;
  float* output = layer.output + pixel * stride;
  EACH(h, H)
    if (h < count)
      EACH(w, W) Store(output + h * stride + channel[w], tile[h][w]);
}

// Works through whole tiles of H pixels, and returns the first pixel that is left.
template <int H, int W>
__attribute__((noinline)) size_t DenseTiles(const Layer& layer, const Panel& panel, size_t pixel,
                                            size_t end) {
  size_t channel[W];
  EACH(w, W) channel[w] = w < W - 1 ? panel.first + w * kLanes : panel.end - kLanes;
  for (; pixel + H <= end; pixel += H) {
    const float* weights = layer.weights + panel.weights;
    const float* input[H];
    Vector tile[H][W];
    EACH(h, H) input[h] = layer.input + layer.starts[pixel + h];
    EACH(h, H)
      EACH(w, W) tile[h][w] = Load(weights + w * kLanes);
    size_t start = 0;
    int rows = layer.y.window;
    do {
      size_t at = start;
      const size_t stop = start + layer.run;
      do {
        weights += W * kLanes;
        Vector weight[W];
        EACH(w, W) weight[w] = Load(weights + w * kLanes);
        EACH(h, H)
          EACH(w, W) tile[h][w] = MulAdd(Splat(input[h][at]), weight[w], tile[h][w]);
      } while (++at < stop);
      start += layer.pitch;
    } while (--rows);
    Finish(layer, tile, pixel, H, channel);
  }
  return pixel;
}

template <int W = kPanelVectors>
void Dense(const Layer& layer, const Panel& panel, size_t pixel, size_t end) {
  if constexpr (W > 1) {
    if (panel.end - panel.first <= (W - 1) * kLanes) return Dense<W - 1>(layer, panel, pixel, end);
  }
  pixel = DenseTiles<kTileHeights[W], W>(layer, panel, pixel, end);
  if (pixel < end) pixel = DenseTiles<kTileHeights[W] / 2, W>(layer, panel, pixel, end);
  if (pixel < end) DenseTiles<1, W>(layer, panel, pixel, end);
}

// Of the steps, it knows only the bounds.
template <int H, int W>
size_t NarrowTiles(const Layer& layer, const Panel& panel, size_t pixel, size_t end) {
  const float* biases = layer.weights + panel.weights;
  const size_t run = layer.run;
  const Lanes lane = *reinterpret_cast<const Lanes*>(kCounting);
  for (; pixel + H <= end; pixel += H) {
    const float* weights = biases + kLanes;
    const float* input[H];
    Vector tile[H][W] = {};
    EACH(h, H) input[h] = layer.input + layer.starts[pixel + h];
    for (int row = 0; row < layer.y.window; row++) {
      for (size_t done = 0; done < run; done += kLanes, weights += W * kLanes) {
        const size_t at = row * layer.pitch + (done + kLanes <= run ? done : run - kLanes);
        // The last vector overlaps the one before, and zero times infinity would be NaN.
        const Bits fresh = (Bits)(lane >= int(row * layer.pitch + done - at));
        EACH(h, H) {
          Vector x = (Vector)((Bits)Load(input[h] + at) & fresh);
          KeepInRegister(x);
          EACH(w, W) tile[h][w] = MulAdd(x, Load(weights + w * kLanes), tile[h][w]);
        }
      }
    }
    float sums[H][W];
    EACH(h, H)
      EACH(w, W) sums[h][w] = biases[w] + Sum(tile[h][w]);
    for (size_t index = 0; index < layer.step_count; index++) {
      const float bound = layer.steps[index].bound;
      if (layer.steps[index].kind == Step::kAtLeast) {
        EACH(h, H)
          EACH(w, W) sums[h][w] = bound > sums[h][w] ? bound : sums[h][w];
      } else {
        EACH(h, H)
          EACH(w, W) sums[h][w] = bound < sums[h][w] ? bound : sums[h][w];
      }
    }
    EACH(h, H)
      EACH(w, W) layer.output[(pixel + h) * layer.channels + panel.first + w] = sums[h][w];
  }
  return pixel;
}

void Narrow(const Layer& layer, const Panel& panel, size_t pixel, size_t end) {
  if (panel.end - panel.first == 1) {
    NarrowTiles<1, 1>(layer, panel, NarrowTiles<8, 1>(layer, panel, pixel, end), end);
  } else {
    NarrowTiles<1, 4>(layer, panel, NarrowTiles<kNarrowHeight, 4>(layer, panel, pixel, end), end);
  }
}

// The rows of a window that lie in the image, for one row of output.
struct Rows {
  int first, end;
  ptrdiff_t top;  // The input's index for the window's first row, which may be above the image.
  ptrdiff_t pitch;

  Rows(const Layer& layer, size_t row) {
    const int y = row % layer.y.output * layer.y.stride - layer.y.before;
    first = Most(0, -y);
    end = Least(layer.y.window, layer.y.input - y);
    pitch = layer.x.input * layer.channels;
    top = (static_cast<ptrdiff_t>(row / layer.y.output) * layer.y.input + y) * pitch;
  }
};

// Each input is loaded once for all the pixels of a tile whose windows hold it.
template <int kWindow, int kStride>
void DepthwiseRow(const Layer& layer, size_t row) {
  constexpr int H = 8, kColumns = (H - 1) * kStride + kWindow;
  const Rows rows(layer, row);
  const ptrdiff_t channels = layer.channels;
  for (int x = 0; x < layer.x.output; x += H) {
    const int left = x * kStride - layer.x.before;
    const int first = Least(kColumns, Most(0, -left));
    const int end = Most(first, Least(kColumns, layer.x.input - left));
    const unsigned inside = (1u << end) - (1u << first);
    const float* biases = layer.weights;
    for (ptrdiff_t done = 0; done < channels; done += kLanes) {
      const size_t channel[] = {size_t(done + kLanes <= channels ? done : channels - kLanes)};
      Vector tile[H][1];
      EACH(h, H) tile[h][0] = Load(biases);
      for (int y = rows.first; y < rows.end; y++) {
        Vector weight[kWindow];
        EACH(k, kWindow) weight[k] = Load(biases + (1 + y * kWindow + k) * kLanes);
        const float* input =
            layer.input + (rows.top + y * rows.pitch + left * channels + channel[0]);
        EACH(column, kColumns) {
          if (inside >> column & 1) {
            Vector value = Load(input);
            KeepInRegister(value);
            EACH(k, kWindow) {
              const int h = (column - k) / kStride;
              if (column >= k && (column - k) % kStride == 0 && h < H) {
                tile[h][0] = MulAdd(value, weight[k], tile[h][0]);
              }
            }
          }
          input += channels;
          asm("" : "+r"(input));  // Or each column's offset would want a register.
        }
      }
      Finish(layer, tile, row * layer.x.output + x, layer.x.output - x, channel);
      biases += (1 + layer.y.window * kWindow) * kLanes;
    }
  }
}

void Depthwise(const Layer& layer, size_t row) {
  constexpr decltype(&Depthwise) kRows[][2] = {{DepthwiseRow<3, 1>, DepthwiseRow<3, 2>},
                                               {DepthwiseRow<5, 1>, DepthwiseRow<5, 2>},
                                               {DepthwiseRow<7, 1>, DepthwiseRow<7, 2>}};
  kRows[layer.x.window / 2 - 1][layer.x.stride - 1](layer, row);
}

void MaxPool(const Layer& layer, size_t row) {
  const Rows rows(layer, row);
  const ptrdiff_t channels = layer.channels;
  for (int x = 0; x < layer.x.output; x++) {
    const int left = x * layer.x.stride - layer.x.before;
    const int first = Most(0, left), end = Least(layer.x.input, left + layer.x.window);
    for (ptrdiff_t done = 0; done < channels; done += kLanes) {
      const size_t channel[] = {size_t(done + kLanes <= channels ? done : channels - kLanes)};
      Vector tile[1][1] = {{Splat(-__builtin_inff())}};
      for (int y = rows.first; y < rows.end; y++) {
        const float* input = layer.input + (rows.top + y * rows.pitch + channel[0]);
        for (int at = first; at < end; at++)
          tile[0][0] = Max(Load(input + at * channels), tile[0][0]);  // Passes over a NaN.
      }
      Finish(layer, tile, row * layer.x.output + x, 1, channel);
    }
  }
}

// Changes each number once. `change` also takes its place, and the lanes that it has not yet seen.
template <typename Change>
INLINE void EachVector(float* row, size_t count, Change change) {
  const size_t last = count - kLanes;
  const Vector tail = Load(row + last);
  size_t at = 0;
  for (; at < last; at += kLanes) Store(row + at, change(Load(row + at), at, ~Bits{}));
  const Lanes lane = *reinterpret_cast<const Lanes*>(kCounting);
  Store(row + last, change(tail, last, (Bits)(lane >= int(at - last))));
}

void Softmax(float* row, size_t count, float scale, const float* mask) {
  Vector most = Splat(-__builtin_inff()), sum = {};
  EachVector(row, count, [&](Vector x, size_t at, Bits) {
    x = mask ? x * scale + Load(mask + at) : x * scale;
    most = Max(x, most);
    return x;
  });
  const float largest = Largest(most);
  EachVector(row, count, [&](Vector x, size_t, Bits fresh) {
    x = Exp(x - largest);
    sum += (Vector)((Bits)x & fresh);
    return x;
  });
  const float share = 1 / Sum(sum);
  EachVector(row, count, [&](Vector x, size_t, Bits) { return x * share; });
}

constexpr Kernels kKernels = {kLanes, kPanelVectors, Dense<>, Narrow, Depthwise, MaxPool, Softmax};
