// The integer kernels, written once for any width of vector.

constexpr int kLanes = sizeof(Floats) / sizeof(float);
typedef unsigned Unsigned __attribute__((vector_size(sizeof(Floats))));
typedef unsigned char Bytes __attribute__((vector_size(sizeof(Floats))));

template <typename T>
INLINE T Load(const char* at) {
  T value;
  __builtin_memcpy(&value, at, sizeof(value));
  return value;
}

INLINE Ints Splat(const char* at) { return Ints{} + Load<int>(at); }
INLINE Floats ToFloats(Ints x) { return __builtin_convertvector(x, Floats); }
// Or GCC copies each sum to another register and back.
INLINE void KeepInRegister(Ints& x) { asm("" : "+v"(x)); }

// Adds the products of one group of inputs. The weights have 8 bits.
template <int H, int W>
INLINE void AddGroup(Ints (&sums)[H][W], const char* (&input)[H], size_t at, const char* weights) {
  Ints weight[W];
  EACH(w, W) weight[w] = LoadWeights(weights + w * kLanes * kGroup);
  EACH(h, H) {
    const Ints x = Splat(input[h] + at);
    EACH(w, W) KeepInRegister(sums[h][w] = Dot(sums[h][w], x, weight[w]));
  }
}

// The same for eight inputs, and weights of 4 bits.
template <int H, int W>
INLINE void AddNibbles(Ints (&sums)[H][W], const char* (&input)[H], size_t at,
                       const char* weights) {
  EACH(half, 2) {
    Ints weight[W];
    EACH(w, W) {
      const Unsigned both = Load<Unsigned>(weights + w * sizeof(Ints));
      weight[w] = (Ints)(((Bytes)(both >> 4 * half) & 15) - 8);
    }
    EACH(h, H) {
      const Ints x = Splat(input[h] + at + 4 * half);
      EACH(w, W) KeepInRegister(sums[h][w] = ShortDot(sums[h][w], x, weight[w]));
    }
  }
}

template <int H, int W>
INLINE void Finish(const Integers& layer, const Panel& panel, Floats (&tile)[H][W], size_t pixel) {
  const char* rows = layer.weights + panel.weights;
  const Floats least = Floats{} + layer.least, most = Floats{} + layer.most;
  const size_t channels = layer.channels, last = panel.end - panel.first - (W - 1) * kLanes;
  const bool bytes_out = layer.bytes_out;
  void* const output = layer.output;
  uint32_t which = uint32_t(pixel) / layer.pixels_per_scale;
  uint32_t served = uint32_t(pixel) % layer.pixels_per_scale;
  EACH(h, H) {
    const Scale input = layer.scales[which];
    if (++served == layer.pixels_per_scale) which++, served = 0;
    EACH(w, W) {
      const auto row = [&](int index) {
        return Load<Floats>(rows + (index * W + w) * sizeof(Floats));
      };
      const Floats sum = tile[h][w] - float(input.zero_point + 128) * row(1);
      const Floats value = Clamp(sum * (row(0) * input.scale) + row(2), least, most);
      const size_t at = (pixel + h) * channels + panel.first + w * kLanes;
      const int count = w < W - 1 ? kLanes : last;
      if (bytes_out) {
        StoreBytes(static_cast<char*>(output) + at, value, count);
      } else {
        StoreFloats(static_cast<float*>(output) + at, value, count);
      }
    }
  }
}

enum Form { kBits8, kBits4, kBlocks };

// Asks for a line of the next panel at each step, so that it arrives while this one is used again.
struct Prefetcher {
  const char *at, *end;
};

// Works through whole tiles of H pixels, and returns the first pixel that is left.
template <Form kForm, int H, int W>
__attribute__((noinline)) size_t Tiles(const Integers& layer, const Panel& panel, size_t pixel,
                                       size_t end, Prefetcher& next) {
  constexpr size_t kInputBytes = kForm == kBits8 ? 4 / kGroup : 1;
  for (; pixel + H <= end; pixel += H) {
    const char* weights = layer.weights + panel.weights + 3 * W * sizeof(Floats);
    const char *input[H], *ahead = next.at;
    const size_t advance = ahead < next.end ? (kForm == kBits8 ? kGroup * kLanes : 64) : 0;
    EACH(h, H) input[h] = layer.input + layer.starts[pixel + h] * kInputBytes;
    Floats tile[H][W] = {};
    Ints sums[H][W] = {};
    size_t start = 0;
    int rows = layer.y.window;
    do {
      size_t at = start;
      const size_t stop = start + layer.run * kInputBytes;
      do {
        if constexpr (kForm == kBits8) {
          __builtin_prefetch(ahead += advance, 0, 2);
          AddGroup(sums, input, at, weights);
          at += 4, weights += W * kLanes * kGroup;
        } else {
          EACH(group, kForm == kBlocks ? int(kBlock) / 8 : 1) {
            __builtin_prefetch(ahead += advance, 0, 2);
            AddNibbles(sums, input, at, weights);
            at += 8, weights += W * sizeof(Ints);
          }
        }
        if constexpr (kForm == kBlocks) {
          EACH(w, W) {
            const Floats scale = LoadBfloat16(weights + w * kLanes * 2);
            EACH(h, H)
              tile[h][w] += ToFloats(EndShortDots(sums[h][w])) * scale, sums[h][w] = Ints{};
          }
          weights += W * kLanes * 2;
        }
      } while (at < stop);
      start += layer.pitch * kInputBytes;
    } while (--rows);
    next.at = ahead;
    if (kForm != kBlocks)
      EACH(h, H)
        EACH(w, W) tile[h][w] = ToFloats(sums[h][w]);
    Finish(layer, panel, tile, pixel);
  }
  return pixel;
}

template <Form kForm, int H, int W>
void Run(const Integers& layer, const Panel& panel, size_t pixel, size_t end) {
  if constexpr (W > 1) {
    if (panel.end - panel.first <= (W - 1) * kLanes)
      return Run<kForm, H, W - 1>(layer, panel, pixel, end);
  }
  // Panels are about equally large, and the last is followed by an entry for their end.
  const size_t after = (&panel)[1].weights;
  Prefetcher next = {layer.weights + after, layer.weights + 2 * after - panel.weights};
  pixel = Tiles<kForm, H, W>(layer, panel, pixel, end, next);
  if (H > 4 && pixel < end) pixel = Tiles<kForm, 4, W>(layer, panel, pixel, end, next);
  if (pixel < end) pixel = Tiles<kForm, 2, W>(layer, panel, pixel, end, next);
  if (pixel < end) Tiles<kForm, 1, W>(layer, panel, pixel, end, next);
}

// With tiles of H pixels and W vectors.
template <Form kForm, int H, int W>
constexpr IntegerKernel kKernel = {kLanes, W, kForm == kBits8 ? kGroup : 8,
                                   kForm == kBits8 ? 4 / kGroup : 1, Run<kForm, H, W>};
