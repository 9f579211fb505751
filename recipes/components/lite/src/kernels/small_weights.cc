// Layers whose weights stay as small as the file has them.
#include <numeric>

#include "tfbuild_vendor/src/kernels/tensors.h"

namespace tfbuild {
namespace {

TfLiteStatus PrepareEmbedding(TfLiteContext* context, TfLiteNode* node) {
  const auto& options = OptionsOf<EmbeddingOptions>(*node);
  Shape shape = ShapeOf(Input(context, node, 0));
  shape.insert(shape.end(), options.shape + 1, options.shape + options.rank);
  return ResizeOutput(context, node, shape);
}

TfLiteStatus RunEmbedding(TfLiteContext* context, TfLiteNode* node) {
  const auto& options = OptionsOf<EmbeddingOptions>(*node);
  const TfLiteTensor& indices = Input(context, node, 0);
  const int rows = options.shape[0];
  const size_t width = options.table.count / rows;
  for (size_t i = 0; i < Count(indices); i++) {
    const int64_t row = IndexAt(indices, i);
    if (row < 0 || row >= rows) {
      TF_LITE_KERNEL_LOG(context, "Index %lld is out of bounds for an embedding of %d rows.",
                         static_cast<long long>(row), rows);
      return kTfLiteError;
    }
    options.table.ToFloats(row * width, (row + 1) * width,
                           Output(context, node).data.f + i * width);
  }
  return kTfLiteOk;
}

TfLiteStatus PrepareDense(TfLiteContext* context, TfLiteNode* node) {
  const auto& options = OptionsOf<Dense4BitOptions>(*node);
  const TfLiteTensor& input = Input(context, node, 0);
  Shape shape = ShapeOf(input);
  if (options.dense.keep_num_dims) {
    TF_LITE_ENSURE(context, !shape.empty() && shape.back() == options.depth);
  } else {
    TF_LITE_ENSURE(context, Count(input) % options.depth == 0);
    shape = {int(Count(input) / options.depth), 0};
  }
  shape.back() = options.channels;
  if (node->inputs->size > 1) {
    TF_LITE_ENSURE(context, Count(Input(context, node, 1)) == size_t(options.channels));
  }
  return ResizeOutput(context, node, shape);
}

// In separate sums, which the compiler may keep in a vector.
float Dot(const float* a, const float* b, size_t count) {
  constexpr size_t kLanes = 16;
  float sums[kLanes] = {};
  for (; count >= kLanes; count -= kLanes, a += kLanes, b += kLanes) {
    for (size_t i = 0; i < kLanes; i++) sums[i] += a[i] * b[i];
  }
  return std::inner_product(a, a + count, b, std::accumulate(sums, sums + kLanes, 0.f));
}

// XNNPACK runs it where it can.
TfLiteStatus RunDense(TfLiteContext* context, TfLiteNode* node) {
  const auto& options = OptionsOf<Dense4BitOptions>(*node);
  const TfLiteTensor& input = Input(context, node, 0);
  const size_t depth = options.depth, channels = options.channels;
  float least, most;
  tflite::CalculateActivationRange(options.dense.activation, &least, &most);
  std::vector<float> weights(depth);
  for (size_t channel = 0; channel < channels; channel++) {
    options.weights.ToFloats(channel * depth, (channel + 1) * depth, weights.data());
    const float bias = node->inputs->size > 1 ? Input(context, node, 1).data.f[channel] : 0;
    for (size_t row = 0, rows = Count(input) / depth; row < rows; row++) {
      const float sum = bias + Dot(input.data.f + row * depth, weights.data(), depth);
      Output(context, node).data.f[row * channels + channel] = std::clamp(sum, least, most);
    }
  }
  return kTfLiteOk;
}

}  // namespace

const TfLiteRegistration kEmbedding =
    Kernel(PrepareEmbedding, RunEmbedding, kTfLiteBuiltinCustom, "EMBEDDING_LOOKUP");
const TfLiteRegistration kDense4Bit =
    Kernel(PrepareDense, RunDense, kTfLiteBuiltinCustom, "FULLY_CONNECTED");

}  // namespace tfbuild
