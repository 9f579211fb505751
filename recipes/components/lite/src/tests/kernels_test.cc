#include <cstring>
#include <numeric>

#include "tfbuild_vendor/src/guards/guards.h"
#include "tfbuild_vendor/src/kernels/tensors.h"
#include "tfbuild_vendor/src/mediapipe/mediapipe.h"
#include "tfbuild_vendor/src/tests/checks.h"

namespace tfbuild {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

void IgnoreError(TfLiteContext*, const char*, ...) {}

// One node. Each tensor has memory of its own, and no byte to spare.
class Call {
 public:
  Call() {
    context_.ReportError = IgnoreError;
    context_.ResizeTensor = [](TfLiteContext*, TfLiteTensor* tensor, TfLiteIntArray* dims) {
      tensor->dims = dims;
      tensor->bytes = Count(*tensor) * (tensor->type == kTfLiteInt8 ? 1 : 4);
      tensor->data.data = std::malloc(tensor->bytes);
      return kTfLiteOk;
    };
  }
  ~Call() {
    for (TfLiteTensor& tensor : tensors_)
      std::free(tensor.data.data), TfLiteIntArrayFree(tensor.dims);
    TfLiteIntArrayFree(node.inputs);
    TfLiteIntArrayFree(node.outputs);
  }

  template <typename T>
  Call& In(const Shape& shape, const std::vector<T>& numbers) {
    TfLiteTensor& tensor = tensors_.emplace_back();
    tensor.type = std::is_same_v<T, float> ? kTfLiteFloat32 : kTfLiteInt32;
    context_.ResizeTensor(&context_, &tensor, Array(shape));
    std::copy(numbers.begin(), numbers.end(), static_cast<T*>(tensor.data.data));
    return *this;
  }

  // Empty if the kernel refuses.
  template <typename T = float>
  std::vector<T> Run(const TfLiteRegistration& kernel, const void* options = nullptr,
                     int outputs = 1) {
    Ints indices(tensors_.size() + outputs);
    std::iota(indices.begin(), indices.end(), 0);
    node.inputs = Array({indices.begin(), indices.end() - outputs});
    node.outputs = Array({indices.end() - outputs, indices.end()});
    node.builtin_data = &options;
    TfLiteTensor blank = {sizeof(T) == 1 ? kTfLiteInt8 : kTfLiteFloat32};
    blank.params = {0.5, 10};
    tensors_.resize(indices.size(), blank);
    context_.tensors = tensors_.data();
    if (kernel.prepare(&context_, &node) || InvokeSafely(context_, node, kernel)) return {};
    const TfLiteTensor& output = Output(&context_, &node);
    return {static_cast<T*>(output.data.data), static_cast<T*>(output.data.data) + Count(output)};
  }

  TfLiteNode node = {};

 private:
  static TfLiteIntArray* Array(const Ints& numbers) {
    TfLiteIntArray* array = TfLiteIntArrayCreate(numbers.size());
    std::copy(numbers.begin(), numbers.end(), array->data);
    return array;
  }

  TfLiteContext context_ = {};
  std::vector<TfLiteTensor> tensors_;
};

const Floats kSix = {0, 1, 2, 3, 4, 5};

void Conversions() {
  const auto bytes = Call().In({5}, Floats{-INFINITY, -0.3, 0.2, 7, 1e30}).Run<int8_t>(kQuantize);
  CHECK(AreClose(bytes, Ints{-128, 9, 10, 24, 127}, 0));
  const Floats halfway = {1 + 0x1p-8, 1 + 0x3p-8};
  CHECK(Call().In({2}, halfway).Run(kRoundToBfloat16) == Floats({1, 1 + 0x1p-6}));
}

void SmallWeights() {
  const int bits = Pick({2, 4, 8}), rows = Between(1, 5), run = Pick({1, 3, 20}),
            width = run * Between(1, 3);
  std::vector<uint8_t> bytes((rows * width * bits + 7) / 8);
  const Floats scales = Noise(rows * width / run), input = Noise(2 * width), biases = Noise(rows);
  const Ints zero_points(scales.size(), Between(-1, 1));
  Floats real;
  for (int i = 0; i < rows * width; i++) {
    const int integer = Between(-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
    bytes[i * bits / 8] |= (integer & ((1 << bits) - 1)) << i * bits % 8;
    real.push_back((integer - zero_points[0]) * scales[i / run]);
  }
  const Quantized numbers = {bytes.data(),  bits,          true,
                             real.size(),   scales.data(), zero_points.data(),
                             scales.size(), size_t(run)};
  const int shape[] = {rows, width};
  const EmbeddingOptions table = {numbers, shape, 2};
  CHECK(Call().In({1}, Ints{rows - 1}).Run(kEmbedding, &table) ==
        Floats(real.end() - width, real.end()));
  CHECK(Call().In({1}, Ints{rows}).Run(kEmbedding, &table).empty());

  const Dense4BitOptions dense = {{kTfLiteActRelu}, numbers, rows, width};
  Floats right;
  for (int i = 0; i < 2 * rows; i++) {
    const float* row = &input[i / rows * width];
    right.push_back(std::max(
        0.f, std::inner_product(row, row + width, &real[i % rows * width], biases[i % rows])));
  }
  CHECK(AreClose(Call().In({2, width}, input).In({rows}, biases).Run(kDense4Bit, &dense), right,
                 1e-3));
}

void Moves() {
  CHECK(Call().In({3, 1, 2}, kSix).In({1}, Ints{0}).Run(kReverse) == Floats({4, 5, 2, 3, 0, 1}));
  CHECK(Call().In({3, 1, 2}, kSix).In({2}, Ints{-1, 0}).Run(kReverse) ==
        Floats({5, 4, 3, 2, 1, 0}));
  CHECK(Call().In({6}, kSix).In({1}, Ints{1}).Run(kReverse).empty());

  const PadOptions pad = {{-1, 1}, {0, 0}, {0, 1}};
  CHECK(Call().In({2, 3}, kSix).In({}, Floats{9}).Run(kPad, &pad) == Floats({9, 3, 9, 4, 9, 5}));

  const WindowOptions rows = {{1}, {0}, {0}, 1, {1, 2}, -1};
  CHECK(Call().In({3, 2}, kSix).In({2, 1}, Ints{7, 1}).Run(kGather, &rows) == Floats({4, 5, 2, 3}));
  const WindowOptions add = {{1}, {0}, {0}, 1, {}, kTfLiteBuiltinAdd};
  CHECK(Call().In({3, 2}, kSix).In({3, 1}, Ints{1, 7, 1}).In({3, 2}, kSix).Run(kScatter, &add) ==
        Floats({0, 1, 6, 9, 4, 5}));
}

void Pooling() {
  const Ints options = {kTfLitePaddingSame, 2, 2, 2, 2, kTfLiteActReluN1To1};
  Call call;
  call.node.custom_initial_data = options.data();
  call.node.custom_initial_data_size = options.size() * sizeof(int);
  const Floats image = {0, 0.25, -3, 0.5, -1, -2};
  CHECK(call.In({1, 2, 3, 1}, image).Run(kMediaPipeOperators[1], nullptr, 2) == Floats({0.5, -1}));
}

// Like Lite's own, this kernel knows four axes.
void BroadcastInParts() {
  static const Shape kShape = {2, 3, 1, 1, 1, 2};
  const auto prepare = [](TfLiteContext* context, TfLiteNode* node) {
    return ResizeOutput(context, node, kShape);
  };
  const auto add = [](TfLiteContext* context, TfLiteNode* node) {
    const TfLiteTensor &a = Input(context, node, 0), &b = Input(context, node, 1),
                       &sum = Output(context, node);
    CHECK(a.dims->size <= 4 && b.dims->size <= 4 && sum.dims->size <= 4);
    for (size_t i = 0; i < Count(sum); i++)
      sum.data.f[i] = a.data.f[i % Count(a)] + b.data.f[i % Count(b)];
    return kTfLiteOk;
  };
  const Floats sums = Call()
                          .In({3, 1, 1, 1, 2}, kSix)
                          .In({2, 1, 1, 1, 1, 1}, Floats{0, 10})
                          .Run(Kernel(prepare, add, kTfLiteBuiltinAdd));
  CHECK(sums == Floats({0, 1, 2, 3, 4, 5, 10, 11, 12, 13, 14, 15}));
}

}  // namespace
}  // namespace tfbuild

int main() {
  using namespace tfbuild;
  WithSeeds(300, SmallWeights);
  Conversions();
  Moves();
  Pooling();
  BroadcastInParts();
}
