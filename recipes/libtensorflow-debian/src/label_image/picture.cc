#include "tfbuild_vendor/src/label_image/picture.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "google/protobuf/text_format.h"

namespace label_image {
namespace {

constexpr int64_t kLongestSide = 8192;

// As tf.io.decode_image and tf.image.resize do it.
constexpr char kDecodeAndResize[] = R"(
  node { name: "file" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
  node { name: "pixels" op: "DecodeImage" input: "file"
         attr { key: "channels" value { i: $0 } }
         attr { key: "expand_animations" value { b: false } } }
  node { name: "batch" op: "Pack" input: "pixels"
         attr { key: "N" value { i: 1 } }
         attr { key: "T" value { type: DT_UINT8 } } }
  node { name: "size" op: "Const"
         attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "value" value { tensor {
           dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [$1, $2] } } } }
  node { name: "resized" op: "ResizeBilinear" input: ["batch", "size"]
         attr { key: "T" value { type: DT_UINT8 } }
         attr { key: "half_pixel_centers" value { b: true } } }
)";

// Floats from 0 to 255, with the channels last.
Tensor Decode(const std::string& path, int64_t height, int64_t width, int64_t channels) {
  tensorflow::GraphDef graph;
  google::protobuf::TextFormat::ParseFromString(
      absl::Substitute(kDecodeAndResize, channels, height, width), &graph);
  Session session(path);
  session.Import(graph);
  session.Feed(session.Find("file"), StringTensor(ReadFile(path), {}));
  return session.Run(session.Find("resized"));
}

bool IsChannels(int64_t length) { return length == 1 || length == 3; }

void SetSide(int64_t& side, int64_t asked, const char* name) {
  if (asked && side > 0 && asked != side) {
    throw Problem(absl::StrCat("The model takes a ", name, " of ", side, ", and not ", asked,
                               ". Leave out --input_", name, "."));
  }
  if (asked) side = asked;
  if (side < 1 || side > kLongestSide) {
    throw Problem(absl::StrCat("Give the ", name, " that the model was trained on, from 1 to ",
                               kLongestSide, ", as in --input_", name, "=224."));
  }
}

float OfChannel(const std::vector<float>& values, int64_t channel, int64_t channels) {
  if (values.size() != 1 && values.size() != channels) {
    throw Problem(
        absl::StrCat("Give --input_mean and --input_std one number, or one for each of "
                     "the model's ",
                     channels, " channels."));
  }
  return values[channel % values.size()];
}

}  // namespace

Tensor PrepareInput(const std::string& path, TF_DataType type, Shape shape,
                    const Preparation& how) {
  if (type == TF_STRING) return StringTensor(ReadFile(path), Shape(shape.size(), 1));
  const Problem unsuited(absl::StrCat("The model's input, of shape [", absl::StrJoin(shape, ", "),
                                      "], does not take one picture ",
                                      "as float32 or uint8. Name another with --input_layer."));
  if (shape.size() == 4 && shape[0] < 0) shape[0] = 1;
  const bool is_one = shape.size() == 3 || (shape.size() == 4 && shape[0] == 1);
  if (!is_one || (type != TF_FLOAT && type != TF_UINT8)) throw unsuited;

  int64_t* const axes = &shape.back() - 2;
  const bool channels_first = IsChannels(axes[0]) && !IsChannels(axes[2]);
  int64_t &height = axes[channels_first], &width = axes[channels_first + 1];
  int64_t& channels = axes[channels_first ? 0 : 2];
  if (channels < 0) channels = 3;
  if (!IsChannels(channels)) throw unsuited;
  SetSide(height, how.height, "height");
  SetSide(width, how.width, "width");

  const Tensor decoded = Decode(path, height, width, channels), input = NewTensor(type, shape);
  const auto* from = static_cast<const float*>(TF_TensorData(decoded.get()));
  void* const to = TF_TensorData(input.get());
  for (int64_t channel = 0; channel < channels; ++channel) {
    const float mean = OfChannel(how.mean, channel, channels);
    const float deviation = OfChannel(how.deviation, channel, channels);
    for (int64_t pixel = 0; pixel < height * width; ++pixel) {
      const int64_t last = pixel * channels + channel;
      const int64_t place = channels_first ? channel * height * width + pixel : last;
      if (type == TF_UINT8) {
        static_cast<uint8_t*>(to)[place] = std::lround(from[last]);
      } else {
        static_cast<float*>(to)[place] = (from[last] - mean) / deviation;
      }
    }
  }
  return input;
}

}  // namespace label_image
