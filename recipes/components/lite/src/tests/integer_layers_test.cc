#include <cstring>

#include "tfbuild_vendor/src/tests/xnnpack_graph.h"

namespace tfbuild {
namespace {

int taken;

template <typename T>
std::vector<T> Integers(size_t count, int least, int most) {
  // Now and then as large as can be, where sums would overflow.
  const bool extreme = seed % 10 == 0;
  std::vector<T> numbers(count + XNN_EXTRA_BYTES);
  for (T& number : numbers) number = extreme ? (seed % 20 ? most : least) : Between(least, most);
  return numbers;
}

std::vector<float> Scales(size_t count) {
  std::vector<float> scales(count);
  for (float& scale : scales) scale = Between(64, 128) / 8192.f;  // Exact as bfloat16.
  return scales;
}

// Twice, and the second time with the weights that the first packed.
void Int8Convolution() {
  Slide slide;
  const Shape filter = {slide.channels, slide.tall, slide.wide, slide.depth};
  const auto weights = Integers<int8_t>(Size(filter), -127, 127);
  const auto biases = Integers<int32_t>(slide.channels, -9999, 9999);
  const auto scales = Scales(slide.channels);
  const int zero = Between(-128, 127), output_zero = Between(-20, 20);
  WeightsStore store;
  for (int turn = 0; turn < 2; turn++, slide.width += 3) {
    auto input = Integers<int8_t>(Size(slide.Input()), -128, 127);
    std::vector<int8_t> output(Size(slide.Output()));
    TestGraph g;
    uint32_t w, b;
    Ok(xnn_define_channelwise_quantized_tensor_value(g.graph, xnn_datatype_qcint8, scales.data(), 4,
                                                     0, filter.data(), weights.data(),
                                                     XNN_INVALID_VALUE_ID, 0, &w));
    Ok(xnn_define_channelwise_quantized_tensor_value(g.graph, xnn_datatype_qcint32, scales.data(),
                                                     1, 0, filter.data(), biases.data(),
                                                     XNN_INVALID_VALUE_ID, 0, &b));
    slide.Define(g, -1600, g.External(slide.Input(), input.data(), false, 1, zero), w, b,
                 g.External(slide.Output(), output.data(), true, 16, output_zero));
    store.StartAnew(nullptr);
    taken += g.Run(&store);

    std::vector<float> real(input.begin(), input.end());
    for (float& number : real) number -= zero;
    std::vector<double> right = slide.Convolve(real, {weights.begin(), weights.end()});
    for (size_t i = 0; i < right.size(); i++) {
      const double sum = (right[i] + biases[i % slide.channels]) * scales[i % slide.channels];
      right[i] = std::min(std::max(sum, -1600.0) / 16 + output_zero, 127.0);
    }
    CHECK(AreClose(output, right, 0.501));
  }
}

// Each row holds whole numbers that span 255, so that rounding it to 8 bits changes nothing.
void DynamicRangeDense() {
  const size_t block = Pick({0, 0, 32, 64}), rows = Pick({1, 2, 5, 7, 13, 400});
  const bool nibbles = block || Between(0, 1);
  const size_t channels = Pick({8, 9, 31, 48, 70});
  const size_t depth = block ? block * Between(1, 3) : Pick({2, 8, 30, 32, 40, 96, 136});
  const auto bytes = Integers<int8_t>(channels * depth, nibbles ? -128 : -127, 127);
  const auto scales = Scales(block ? channels * depth / block : channels);
  const auto biases = Noise(channels + XNN_EXTRA_BYTES);
  std::vector<uint16_t> halves(scales.size());
  for (size_t i = 0; i < scales.size(); i++)
    std::memcpy(&halves[i], (const char*)&scales[i] + 2, 2);
  auto input = Integers<float>(rows * depth, 0, 255);
  for (size_t row = 0; row < rows; row++) {
    float* numbers = &input[row * depth];
    numbers[0] = 0, numbers[1] = 255;
    std::for_each(numbers, numbers + depth,
                  [shift = Between(0, 255)](float& one) { one -= shift; });
  }
  std::vector<float> output(rows * channels);

  TestGraph g;
  const Shape filter = {channels, depth}, shape = {rows, depth};
  uint32_t w, rounded;
  Ok(block ? xnn_define_blockwise_quantized_tensor_value(g.graph, xnn_datatype_qbint4, 8,
                                                         halves.data(), 2, 0, block, filter.data(),
                                                         bytes.data(), XNN_INVALID_VALUE_ID, 0, &w)
           : xnn_define_channelwise_quantized_tensor_value_v2(
                 g.graph, nibbles ? xnn_datatype_qcint4 : xnn_datatype_qcint8, 8 * nibbles,
                 scales.data(), 2, 0, filter.data(), bytes.data(), XNN_INVALID_VALUE_ID, 0, &w));
  Ok(xnn_define_dynamically_quantized_tensor_value(g.graph, xnn_datatype_qdint8, 2, 1, shape.data(),
                                                   XNN_INVALID_VALUE_ID, 0, &rounded));
  Ok(xnn_define_unary(g.graph, xnn_unary_convert, nullptr, g.External(shape, input.data()), rounded,
                      0));
  Ok(xnn_define_fully_connected(g.graph, -INFINITY, INFINITY, rounded, w,
                                g.Value({channels}, biases.data()),
                                g.External({rows, channels}, output.data(), true), 0));
  taken += g.Run();

  std::vector<double> right(output.size());
  for (size_t i = 0; i < right.size(); i++) {
    right[i] = biases[i % channels];
    for (size_t k = 0, at = i % channels * depth; k < depth; k++, at++) {
      const int weight = nibbles ? (uint8_t(bytes[at / 2]) >> at % 2 * 4 & 15) - 8 : bytes[at];
      right[i] += double(input[i / channels * depth + k]) * weight * scales[at / (block ?: depth)];
    }
  }
  CHECK(AreClose(output, right,
                 0.05));  // Sums reach 60,000, and one wrong step is 0.008 times an input.
}

}  // namespace
}  // namespace tfbuild

int main() {
  using namespace tfbuild;
  WithEachWidth([] {
    for (const auto test : {Int8Convolution, DynamicRangeDense}) {
      taken = 0;
      WithSeeds(200, test);
      CHECK(taken > 100);
    }
  });
}
