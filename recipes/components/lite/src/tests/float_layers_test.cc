#include "tfbuild_vendor/src/tests/xnnpack_graph.h"

namespace tfbuild {
namespace {

int taken;

// XNNPACK's own kernels may read a little past the end.
std::vector<float> Roomy(size_t count) { return Noise(count + XNN_EXTRA_BYTES); }

void ConvolutionAndSteps() {
  const Slide slide;
  const Shape shape = slide.Output(),
              filter = {slide.channels, slide.tall, slide.wide, slide.depth};
  auto input = Roomy(Size(slide.Input())), other = Roomy(Size(shape));
  const auto weights = Roomy(Size(filter)), biases = Roomy(slide.channels);
  std::vector<float> output(Size(shape));
  TestGraph g;
  const uint32_t sums = g.Value(shape), gate = g.Value(shape), swish = g.Value(shape);
  slide.Define(g, -2, g.External(slide.Input(), input.data()), g.Value(filter, weights.data()),
               g.Value({slide.channels}, biases.data()), sums);
  Ok(xnn_define_unary(g.graph, xnn_unary_sigmoid, nullptr, sums, gate, 0));
  Ok(xnn_define_binary(g.graph, xnn_binary_multiply, nullptr, sums, gate, swish, 0));
  Ok(xnn_define_binary(g.graph, xnn_binary_add, nullptr, swish, g.External(shape, other.data()),
                       g.External(shape, output.data(), true), 0));
  taken += g.Run();

  std::vector<double> right = slide.Convolve(input, weights);
  for (size_t i = 0; i < right.size(); i++) {
    const double sum = std::max(-2.0, right[i] + biases[i % slide.channels]);
    right[i] = sum / (1 + std::exp(-sum)) + other[i];
  }
  CHECK(AreClose(output, right, 1e-4));
}

void DepthwiseOrPool() {
  Slide slide;
  const size_t channels = slide.depth = slide.channels;
  const bool pools = seed % 4 < 2 && slide.tall * slide.wide > 1;
  const Shape filter = {1, slide.tall, slide.wide, channels};
  auto input = Roomy(Size(slide.Input()));
  const auto weights = Roomy(Size(filter));
  std::vector<float> output(Size(slide.Output()));
  TestGraph g;
  const uint32_t x = g.External(slide.Input(), input.data());
  const uint32_t y = g.External(slide.Output(), output.data(), true);
  const uint32_t stride = slide.stride, same = XNN_FLAG_TENSORFLOW_SAME_PADDING;
  if (pools && (stride > slide.tall || stride > slide.wide)) return;  // XNNPACK refuses gaps.
  Ok(pools ? xnn_define_max_pooling_2d(g.graph, 0, 0, 0, 0, slide.tall, slide.wide, stride, stride,
                                       1, 1, -INFINITY, INFINITY, x, y, same)
           : xnn_define_depthwise_convolution_2d(g.graph, 0, 0, 0, 0, slide.tall, slide.wide,
                                                 stride, stride, 1, 1, 1, channels, -INFINITY,
                                                 INFINITY, x, g.Value(filter, weights.data()),
                                                 XNN_INVALID_VALUE_ID, y, same));
  taken += g.Run();

  std::vector<double> right(output.size(), pools ? -INFINITY : 0);
  slide.Each([&](size_t pixel, size_t place, size_t from) {
    for (size_t c = 0; c < channels; c++) {
      const double value = input[from * channels + c];
      double& sum = right[pixel * channels + c];
      sum = pools ? std::max(sum, value) : sum + value * weights[place * channels + c];
    }
  });
  CHECK(AreClose(output, right, 1e-5));
}

void Attention() {
  const size_t heads = Between(1, 3), rows = Between(1, 55), count = Between(7, 70);
  const size_t depth = Between(1, 20), width = Pick({8, 9, 16, 40, 70});
  const size_t mask_heads = Pick({1, int(heads)}), mask_rows = Pick({1, int(rows)});
  const bool turned = Between(0, 1);
  auto queries = Roomy(heads * rows * depth), keys = Roomy(heads * count * depth);
  auto values = Roomy(heads * count * width), mask = Roomy(mask_heads * mask_rows * count);
  mask[0] = -INFINITY;
  const std::vector<float> scale(XNN_EXTRA_BYTES, 0.3f);
  std::vector<float> output(heads * rows * width);
  TestGraph g;
  uint32_t scores[4];
  for (uint32_t& one : scores) one = g.Value({heads, rows, count});
  Ok(xnn_define_batch_matrix_multiply(
      g.graph, g.External({heads, rows, depth}, queries.data()),
      g.External(turned ? Shape{heads, count, depth} : Shape{heads, depth, count}, keys.data()),
      scores[0], turned ? XNN_FLAG_TRANSPOSE_B : 0));
  Ok(xnn_define_binary(g.graph, xnn_binary_multiply, nullptr, scores[0], g.Value({}, scale.data()),
                       scores[1], 0));
  Ok(xnn_define_binary(g.graph, xnn_binary_add, nullptr,
                       g.External({mask_heads, mask_rows, count}, mask.data()), scores[1],
                       scores[2], 0));
  Ok(xnn_define_softmax(g.graph, scores[2], scores[3], 0));
  Ok(xnn_define_batch_matrix_multiply(g.graph, scores[3],
                                      g.External({heads, count, width}, values.data()),
                                      g.External({heads, rows, width}, output.data(), true), 0));
  taken += g.Run();

  std::vector<double> right(output.size());
  for (size_t row = 0; row < heads * rows; row++) {
    const size_t head = row / rows;
    std::vector<double> shares(count);
    for (size_t key = 0; key < count; key++) {
      for (size_t i = 0; i < depth; i++) {
        shares[key] += queries[row * depth + i] *
                       keys[head * count * depth + (turned ? key * depth + i : i * count + key)];
      }
      shares[key] = std::exp(shares[key] * 0.3 +
                             mask[(head % mask_heads * mask_rows + row % mask_rows) * count + key]);
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (size_t i = 0; i < count * width; i++) {
      right[row * width + i % width] +=
          shares[i / width] / total * values[head * count * width + i];
    }
  }
  CHECK(AreClose(output, right, 1e-5));
}

// A slice, then a pad back to the whole shape, and the mean of each row.
void ShortRows() {
  const Shape shape = {size_t(Between(1, 3)), size_t(Between(1, 99)), size_t(Between(1, 60))};
  Shape starts, sizes, after;
  for (const size_t size : shape) {
    starts.push_back(Between(0, 1) * Between(0, size - 1));
    after.push_back(Between(0, 1) * Between(0, size - 1 - starts.back()));
    sizes.push_back(size - starts.back() - after.back());
  }
  auto input = Roomy(Size(shape));
  std::vector<float> output(shape[0] * shape[1]);
  TestGraph g;
  const uint32_t part = g.Value(sizes), whole = g.Value(shape);
  Ok(xnn_define_static_slice(g.graph, 3, starts.data(), sizes.data(),
                             g.External(shape, input.data()), part, 0));
  Ok(xnn_define_static_constant_pad(g.graph, starts.data(), after.data(), 0.5f, part, whole, 0));
  Ok(xnn_define_static_reduce(g.graph, xnn_reduce_mean, 1, Shape{2}.data(), whole,
                              g.External({shape[0], shape[1], 1}, output.data(), true),
                              XNN_FLAG_KEEP_DIMS));
  taken += g.Run();

  std::vector<double> right(output.size());
  for (size_t i = 0; i < Size(shape); i++) {
    const size_t at[] = {i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]};
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) inside &= at[axis] - starts[axis] < sizes[axis];
    right[i / shape[2]] += (inside ? input[i] : 0.5) / shape[2];
  }
  CHECK(AreClose(output, right, 1e-5));
}

}  // namespace
}  // namespace tfbuild

int main() {
  using namespace tfbuild;
  WithEachWidth([] {
    for (const auto test : {ConvolutionAndSteps, DepthwiseOrPool, Attention, ShortRows}) {
      taken = 0;
      WithSeeds(200, test);
      CHECK(taken > 50);
    }
  });
}
