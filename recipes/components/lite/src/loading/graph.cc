#include "tfbuild_vendor/src/loading/graph.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tfbuild {
namespace {

const TfLiteAffineQuantization* Affine(const TfLiteTensor& tensor) {
  if (tensor.quantization.type != kTfLiteAffineQuantization) return nullptr;
  return static_cast<const TfLiteAffineQuantization*>(tensor.quantization.params);
}

}  // namespace

TfLiteQuantization AffineQuantization(const float* scales, const int* zero_points, int count,
                                      int axis) {
  auto* made = new (std::malloc(sizeof(TfLiteAffineQuantization)))
      TfLiteAffineQuantization{TfLiteFloatArrayCreate(count), TfLiteIntArrayCreate(count), axis};
  std::copy_n(scales, count, made->scale->data);
  std::copy_n(zero_points, count, made->zero_point->data);
  return {kTfLiteAffineQuantization, made};
}

void Graph::Refuse(const std::string& reason) {
  if (!std::exchange(refused_, true)) file.errors.Report("%s", reason.c_str());
}

const TfLiteTensor& Graph::operator[](int index) const {
  static constexpr TfLiteTensor kAbsent = {};
  return index < 0 ? kAbsent : *subgraph.tensor(index);
}

std::vector<int> Graph::Shape(int index) const {
  if (packed.count(index)) return packed.at(index).shape;
  const TfLiteIntArray* dims = (*this)[index].dims;
  return dims ? std::vector<int>(dims->data, dims->data + dims->size) : std::vector<int>();
}

bool Graph::IsConstant(int index) const {
  return (*this)[index].allocation_type == kTfLiteMmapRo && !(*this)[index].sparsity;
}

std::optional<Packed> Graph::Integers(int index) {
  if (packed.count(index)) return packed.at(index);
  static const std::map<TfLiteType, int> kBits = {
      {kTfLiteInt4, 4}, {kTfLiteInt8, 8}, {kTfLiteUInt8, 8}, {kTfLiteInt16, 16}};
  const TfLiteTensor& tensor = (*this)[index];
  if (!IsConstant(index) || !kBits.count(tensor.type)) return std::nullopt;
  const std::vector<int> shape = Shape(index);
  const auto from = [&](size_t axis) {
    return std::accumulate(shape.begin() + axis, shape.end(), size_t{1}, std::multiplies<>());
  };
  if (!from(0)) return std::nullopt;
  static constexpr float kOne = 1;
  static constexpr int kZero = 0;
  Packed found = {{tensor.data.uint8, kBits.at(tensor.type), tensor.type != kTfLiteUInt8, from(0),
                   &kOne, &kZero, 1, from(0)},
                  shape,
                  0};
  if (const TfLiteAffineQuantization* affine = Affine(tensor)) {
    found.numbers.scales = affine->scale->data;
    found.numbers.zero_points = affine->zero_point->data;
    if (affine->scale->size > 1 && !shape.empty()) {
      found.axis = affine->quantized_dimension;
      found.numbers.groups = affine->scale->size;
      found.numbers.run = from(found.axis + 1);
    }
  }
  return found;
}

int Graph::NewIndex() {
  int index;
  subgraph.AddTensors(1, &index);
  return index;
}

int Graph::NewTensor(TfLiteType type, int shaped_like) {
  const int index = NewIndex();
  if (subgraph.SetTensorParametersReadWrite(index, type, "", Shape(shaped_like), {}) != kTfLiteOk) {
    Refuse("A tensor is too large.");
  }
  return index;
}

void* Graph::MakeConstant(int index, TfLiteType type, const std::vector<int>& shape,
                          TfLiteQuantization quantization) {
  constexpr size_t kSpare = 16;  // XNNPACK may read that far past the end.
  size_t bytes = 0;
  tflite::BytesRequired(type, shape.data(), shape.size(), &bytes, subgraph.context());
  char* data = Own(std::vector<char>(bytes + kSpare)).data();
  const char* name = (*this)[index].name ?: "";
  subgraph.SetTensorParametersReadOnly(index, type, name, shape, quantization, data, bytes);
  return data;
}

void Graph::Copy(const TfLiteTensor& from, int index) {
  if (!from.dims) return;
  if (from.sparsity || from.is_variable) {
    return Refuse("Unsupported type of tensor in STABLEHLO_COMPOSITE: sparse, or a variable.");
  }
  const std::vector<int> shape(from.dims->data, from.dims->data + from.dims->size);
  TfLiteQuantization quantization = {};
  if (const TfLiteAffineQuantization* affine = Affine(from)) {
    quantization = AffineQuantization(affine->scale->data, affine->zero_point->data,
                                      affine->scale->size, affine->quantized_dimension);
  }
  if (from.allocation_type == kTfLiteMmapRo) {
    subgraph.SetTensorParametersReadOnly(index, from.type, from.name, shape, quantization,
                                         from.data.raw, from.bytes);
  } else {
    subgraph.SetTensorParametersReadWrite(index, from.type, from.name, shape, quantization);
  }
}

void Graph::Add(Node node) {
  if (refused_) return;
  refused_ = subgraph.AddNodeWithParameters(node.inputs, node.outputs, node.intermediates,
                                            node.custom_options.data(), node.custom_options.size(),
                                            node.options.release(), node.kernel) != kTfLiteOk;
}

const TfLiteRegistration* Graph::Builtin(tflite::BuiltinOperator code) {
  const TfLiteRegistration* found = file.resolver.FindOp(code, 1);
  if (!found) Refuse(std::string("Didn't find op ") + tflite::EnumNameBuiltinOperator(code) + ".");
  return found;
}

}  // namespace tfbuild
