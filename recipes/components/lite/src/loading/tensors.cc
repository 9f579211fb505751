#include "tfbuild_vendor/src/loading/tensors.h"

#include <cstring>

#include "fp16.h"
#include "tfbuild_vendor/src/loading/newer.h"

namespace tfbuild {
namespace {

constexpr int kExternalBufferField = 10;

int Details(const tflite::Tensor& tensor) {
  return tensor.quantization() ? tensor.quantization()->details_type() : 0;
}

// Empty for a tensor that is no constant.
std::string_view Bytes(const ModelFile& file, const tflite::Tensor& tensor) {
  if (tensor.buffer() >= file.model.buffers()->size()) return {};
  const tflite::Buffer& buffer = *file.model.buffers()->Get(tensor.buffer());
  if (buffer.data()) {
    return {reinterpret_cast<const char*>(buffer.data()->data()), buffer.data()->size()};
  }
  if (buffer.offset() <= 1 || !file.allocation || buffer.offset() > file.allocation->bytes())
    return {};
  return std::string_view(static_cast<const char*>(file.allocation->base()),
                          file.allocation->bytes())
      .substr(buffer.offset(), buffer.size());
}

class NewerTensor {
 public:
  NewerTensor(Graph& graph, const tflite::Tensor& tensor, const std::vector<int>& indices,
              int index)
      : graph_(graph),
        tensor_(tensor),
        indices_(indices),
        index_(index),
        bytes_(Bytes(graph.file, tensor)) {
    if (tensor.shape()) shape_.assign(tensor.shape()->begin(), tensor.shape()->end());
    for (const int size : shape_) {
      if (size < 0 || __builtin_mul_overflow(count_, size, &count_)) count_ = 0;
    }
  }

  // Returns what it is, if that cannot be run.
  const char* Define() {
    if (NewerTable(&tensor_).Number<uint32_t>(kExternalBufferField)) return "data in another file";
    if (tensor_.sparsity()) return "a sparse tensor of a newer kind";
    if (Details(tensor_) > kBlockwiseQuantization) return "scales along several axes";
    switch (int(tensor_.type())) {
      case kBfloat16:
        return DefineBfloat16();
      case kInt2:
        return DefinePacked(2, true);
      case kUint4:
        return DefinePacked(4, false);
      case tflite::TensorType_INT4:
        return DefinePacked(4, true);
      case tflite::TensorType_INT8:
        return DefinePacked(8, true);
      default:
        return "float8, or a newer type";
    }
  }

 private:
  const char* DefineBfloat16() {
    graph_.bfloat16.insert(index_);
    if (bytes_.empty()) {
      const char* name = tensor_.name() ? tensor_.name()->c_str() : "";
      const auto status =
          graph_.subgraph.SetTensorParametersReadWrite(index_, kTfLiteFloat32, name, shape_, {});
      return status == kTfLiteOk ? nullptr : "a bad shape";
    }
    if (bytes_.size() / 2 != count_) return "data of the wrong size";
    char* floats = static_cast<char*>(graph_.MakeConstant(index_, kTfLiteFloat32, shape_));
    for (size_t i = 0; i < count_; i++) std::memcpy(floats + 4 * i + 2, &bytes_[2 * i], 2);
    return nullptr;
  }

  const char* DefinePacked(int bits, bool is_signed) {
    if (bytes_.empty()) return "fewer than 8 bits, or blocks, in what is not a constant";
    if (!count_ || bytes_.size() != (count_ - 1) / (8 / bits) + 1) return "data of the wrong size";
    auto& scales = graph_.Own(std::vector<float>{1});
    auto& zero_points = graph_.Own(std::vector<int>{0});
    const tflite::QuantizationParameters* given = tensor_.quantization();
    size_t run = count_;
    int axis = 0;
    if (Details(tensor_) == kBlockwiseQuantization) {
      const NewerTable blocks(given->details());
      axis = -1;
      run = blocks.Number<int32_t>(2);
      if (!blocks.Numbers(3).empty()) return "blocks along several axes";
      if (shape_.empty() || !run || shape_.back() % run) return "blocks that do not fill its rows";
      zero_points.assign(count_ / run, 0);
      scales.resize(count_ / run);
      if (!Read(blocks.Number<int32_t>(0), scales)) return "blocks whose scales do not fit";
      if (blocks.Number<int32_t>(1) >= 0) return "blocks with zero points";
    } else if (given && given->scale() && given->scale()->size()) {
      scales.assign(given->scale()->begin(), given->scale()->end());
      if (given->zero_point()) {
        zero_points.assign(given->zero_point()->begin(), given->zero_point()->end());
      }
      if (zero_points.size() == 1) zero_points.resize(scales.size(), zero_points[0]);
      if (zero_points.size() != scales.size()) return "zero points that do not fit";
      if (scales.size() > 1) {
        axis = given->quantized_dimension();
        if (size_t(axis) >= shape_.size() || size_t(shape_[axis]) != scales.size()) {
          return "scales that do not fit";
        }
        for (int outer = 0; outer <= axis; outer++) run /= shape_[outer];
      }
    }
    graph_.packed[index_] = {{reinterpret_cast<const uint8_t*>(bytes_.data()), bits, is_signed,
                              count_, scales.data(), zero_points.data(), scales.size(), run},
                             shape_,
                             axis};
    return nullptr;
  }

  bool Read(size_t source_index, std::vector<float>& floats) const {
    if (source_index >= indices_.size() || !graph_.IsConstant(indices_[source_index])) return false;
    const TfLiteTensor& tensor = graph_[indices_[source_index]];
    const bool half = tensor.type == kTfLiteFloat16;
    if (!half && tensor.type != kTfLiteFloat32) return false;
    if (tensor.bytes != floats.size() * (half ? 2 : 4)) return false;
    for (size_t i = 0; i < floats.size(); i++) {
      floats[i] = half ? fp16_ieee_to_fp32_value(tensor.data.f16[i].data) : tensor.data.f[i];
    }
    return true;
  }

  Graph& graph_;
  const tflite::Tensor& tensor_;
  const std::vector<int>& indices_;
  const int index_;
  const std::string_view bytes_;
  std::vector<int> shape_;
  size_t count_ = 1;
};

}  // namespace

bool IsNewerTensor(const tflite::Tensor& tensor) {
  return tensor.type() >= tflite::TensorType_INT4 || Details(tensor) >= kBlockwiseQuantization ||
         NewerTable(&tensor).Number<uint32_t>(kExternalBufferField);
}

void DefineNewerTensors(Graph& graph, const tflite::SubGraph& source,
                        const std::vector<int>& indices) {
  for (size_t i = 0; i < indices.size(); i++) {
    const tflite::Tensor& tensor = *source.tensors()->Get(i);
    // A composite's inputs are its caller's tensors.
    if (!IsNewerTensor(tensor) || graph[indices[i]].dims || graph.packed.count(indices[i]))
      continue;
    if (const char* what = NewerTensor(graph, tensor, indices, indices[i]).Define()) {
      const std::string name = tensor.name() ? tensor.name()->str() : std::to_string(i);
      graph.Refuse("Unsupported type of tensor '" + name + "': it has " + what + ".");
    }
  }
}

}  // namespace tfbuild
