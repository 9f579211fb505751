#include "tfbuild_vendor/src/mediapipe/mediapipe.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/kernels/kernel_util.h"

namespace tfbuild {
namespace {

using tflite::GetInput;
using tflite::GetOutput;

// A float tensor of rank 4.
struct Image {
  int batch, height, width, channels;
  float* data;

  explicit Image(const TfLiteTensor* tensor) : data(tensor->data.f) {
    const int* dims = tensor->dims->data;
    batch = dims[0], height = dims[1], width = dims[2], channels = dims[3];
  }
  bool Has(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }
  float* At(size_t n, int y, int x) const {
    return data + ((n * height + y) * width + x) * channels;
  }

  template <typename Visit>
  void EachPixel(Visit visit) const {
    for (int n = 0; n < batch; n++) {
      for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) visit(n, y, x);
      }
    }
  }
};

// A model holds the start of Lite's own struct.
template <typename T>
T Options(const TfLiteNode* node) {
  T options = {};
  std::memcpy(&options, node->custom_initial_data,
              std::min<size_t>(sizeof(T), node->custom_initial_data_size));
  return options;
}

TfLiteStatus CheckTensors(TfLiteContext* context, TfLiteNode* node,
                          std::initializer_list<int> ranks, int outputs) {
  TF_LITE_ENSURE(context,
                 node->inputs->size == int(ranks.size()) && node->outputs->size == outputs);
  for (int i = 0; i < node->inputs->size; i++) {
    const TfLiteTensor* input = GetInput(context, node, i);
    TF_LITE_ENSURE(context, input && input->type == kTfLiteFloat32);
    TF_LITE_ENSURE_EQ(context, input->dims->size, ranks.begin()[i]);
  }
  for (int i = 0; i < outputs; i++) {
    const TfLiteTensor* output = GetOutput(context, node, i);
    TF_LITE_ENSURE(context, output && output->type == kTfLiteFloat32);
  }
  return kTfLiteOk;
}

TfLiteStatus ResizeOutputs(TfLiteContext* context, TfLiteNode* node, std::array<int64_t, 4> shape) {
  for (const int64_t size : shape) TF_LITE_ENSURE(context, size >= 0 && size <= INT32_MAX);
  for (int i = 0; i < node->outputs->size; i++) {
    TfLiteIntArray* dims = TfLiteIntArrayCreate(4);
    std::copy(shape.begin(), shape.end(), dims->data);
    TF_LITE_ENSURE_STATUS(context->ResizeTensor(context, GetOutput(context, node, i), dims));
  }
  return kTfLiteOk;
}

TfLiteStatus PrepareTransposedConvolution(TfLiteContext* context, TfLiteNode* node) {
  TF_LITE_ENSURE_STATUS(CheckTensors(context, node, {4, 4, 1}, 1));
  const auto options = Options<TfLiteTransposeConvParams>(node);
  const Image input(GetInput(context, node, 0)), weights(GetInput(context, node, 1));
  TF_LITE_ENSURE(context, options.stride_height > 0 && options.stride_width > 0);
  TF_LITE_ENSURE_EQ(context, input.channels, weights.channels);
  TF_LITE_ENSURE_EQ(context, GetInput(context, node, 2)->dims->data[0], weights.batch);
  const auto grown = [&](int64_t size, int stride, int window) {
    return options.padding == kTfLitePaddingSame ? size * stride : (size - 1) * stride + window;
  };
  return ResizeOutputs(context, node,
                       {input.batch, grown(input.height, options.stride_height, weights.height),
                        grown(input.width, options.stride_width, weights.width), weights.batch});
}

TfLiteStatus RunTransposedConvolution(TfLiteContext* context, TfLiteNode* node) {
  const auto options = Options<TfLiteTransposeConvParams>(node);
  const Image input(GetInput(context, node, 0)), weights(GetInput(context, node, 1));
  const Image output(GetOutput(context, node, 0));
  const bool same = options.padding == kTfLitePaddingSame;
  const int top = same * std::max(0, weights.height - options.stride_height) / 2;
  const int left = same * std::max(0, weights.width - options.stride_width) / 2;
  output.EachPixel([&](int n, int y, int x) {
    std::copy_n(GetInput(context, node, 2)->data.f, output.channels, output.At(n, y, x));
  });
  input.EachPixel([&](int n, int y, int x) {
    const float* pixel = input.At(n, y, x);
    weights.EachPixel([&](int channel, int down, int across) {
      const int row = y * options.stride_height + down - top;
      const int column = x * options.stride_width + across - left;
      if (!output.Has(row, column)) return;
      output.At(n, row, column)[channel] +=
          std::inner_product(pixel, pixel + input.channels, weights.At(channel, down, across), 0.f);
    });
  });
  return kTfLiteOk;
}

// Both pooling operators have windows that do not overlap. A place in one is counted down its
// columns, and kept as an integer's bits in a float tensor, since XNNPACK does so.
TfLiteStatus CheckWindow(TfLiteContext* context, const TfLitePoolParams& options) {
  TF_LITE_ENSURE(context, options.filter_height > 0 && options.filter_width > 0);
  TF_LITE_ENSURE(context, int64_t{options.filter_height} * options.filter_width <= 1 << 16);
  TF_LITE_ENSURE(context, unsigned(options.activation) <= kTfLiteActRelu6);
  TF_LITE_ENSURE_EQ(context, options.filter_height, options.stride_height);
  TF_LITE_ENSURE_EQ(context, options.filter_width, options.stride_width);
  return kTfLiteOk;
}

float Activated(float value, const TfLitePoolParams& options) {
  if (options.activation == kTfLiteActNone) return value;
  float least, most;
  tflite::CalculateActivationRange(options.activation, &least, &most);
  return std::clamp(value, least, most);
}

TfLiteStatus PreparePooling(TfLiteContext* context, TfLiteNode* node) {
  TF_LITE_ENSURE_STATUS(CheckTensors(context, node, {4}, 2));
  const auto options = Options<TfLitePoolParams>(node);
  TF_LITE_ENSURE_STATUS(CheckWindow(context, options));
  const Image input(GetInput(context, node, 0));
  const auto shrunk = [&](int64_t size, int window) {
    return (size + (options.padding == kTfLitePaddingSame) * (window - 1)) / window;
  };
  return ResizeOutputs(context, node,
                       {input.batch, shrunk(input.height, options.filter_height),
                        shrunk(input.width, options.filter_width), input.channels});
}

TfLiteStatus RunPooling(TfLiteContext* context, TfLiteNode* node) {
  const auto options = Options<TfLitePoolParams>(node);
  const int height = options.filter_height, width = options.filter_width;
  const Image input(GetInput(context, node, 0));
  const Image largest(GetOutput(context, node, 0)), places(GetOutput(context, node, 1));
  const int top = std::max(0, largest.height * height - input.height) / 2;
  const int left = std::max(0, largest.width * width - input.width) / 2;
  largest.EachPixel([&](int n, int y, int x) {
    for (int channel = 0; channel < input.channels; channel++) {
      const auto at = [&](int place) {
        const int row = std::clamp(y * height + place % height - top, 0, input.height - 1);
        const int column = std::clamp(x * width + place / height - left, 0, input.width - 1);
        return input.At(n, row, column)[channel];
      };
      int32_t best = 0;
      for (int place = 1; place < height * width; place++) {
        if (at(place) > at(best)) best = place;
      }
      largest.At(n, y, x)[channel] = Activated(at(best), options);
      std::memcpy(places.At(n, y, x) + channel, &best, sizeof(best));
    }
  });
  return kTfLiteOk;
}

TfLiteStatus PrepareUnpooling(TfLiteContext* context, TfLiteNode* node) {
  TF_LITE_ENSURE_STATUS(CheckTensors(context, node, {4, 4}, 1));
  const auto options = Options<TfLitePoolParams>(node);
  TF_LITE_ENSURE_STATUS(CheckWindow(context, options));
  const TfLiteTensor* values = GetInput(context, node, 0);
  TF_LITE_ENSURE(context, tflite::HaveSameShapes(values, GetInput(context, node, 1)));
  const Image input(values);
  return ResizeOutputs(context, node,
                       {input.batch, int64_t{input.height} * options.filter_height,
                        int64_t{input.width} * options.filter_width, input.channels});
}

TfLiteStatus RunUnpooling(TfLiteContext* context, TfLiteNode* node) {
  const auto options = Options<TfLitePoolParams>(node);
  const uint32_t height = options.filter_height, width = options.filter_width;
  const Image input(GetInput(context, node, 0)), places(GetInput(context, node, 1));
  const Image output(GetOutput(context, node, 0));
  std::fill(output.data, output.At(output.batch, 0, 0), 0.f);
  bool all_inside = true;
  input.EachPixel([&](int n, int y, int x) {
    for (int channel = 0; channel < input.channels; channel++) {
      uint32_t place;
      std::memcpy(&place, places.At(n, y, x) + channel, sizeof(place));
      all_inside &= place < height * width;
      if (!all_inside) return;
      output.At(n, y * height + place % height, x * width + place / height)[channel] =
          Activated(input.At(n, y, x)[channel], options);
    }
  });
  TF_LITE_ENSURE(context, all_inside);
  return kTfLiteOk;
}

constexpr TfLiteRegistration Operator(const char* name, decltype(&RunPooling) prepare,
                                      decltype(&RunPooling) run) {
  TfLiteRegistration registration = {};
  registration.custom_name = name;
  registration.prepare = prepare;
  registration.invoke = run;
  return registration;
}

}  // namespace

const TfLiteRegistration kMediaPipeOperators[] = {
    Operator("Convolution2DTransposeBias", PrepareTransposedConvolution, RunTransposedConvolution),
    Operator("MaxPoolingWithArgmax2D", PreparePooling, RunPooling),
    Operator("MaxUnpooling2D", PrepareUnpooling, RunUnpooling),
};

}  // namespace tfbuild
