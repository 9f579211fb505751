// A subgraph that is being loaded.
#ifndef TFBUILD_LOADING_GRAPH_H_
#define TFBUILD_LOADING_GRAPH_H_

#include <cstdlib>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "tfbuild_vendor/src/kernels/kernels.h"
#include "tfbuild_vendor/src/loading/load.h"

namespace tfbuild {

struct Node {
  const TfLiteRegistration* kernel;
  std::vector<int> inputs, outputs;
  std::unique_ptr<void, void (*)(void*)> options = {nullptr, std::free};
  std::vector<int> intermediates = {};
  std::string_view custom_options = {};

  int code() const { return kernel->builtin_code; }
  int input(size_t at) const { return at < inputs.size() ? inputs[at] : -1; }
};

// A constant that Lite's kernels cannot read. It has no tensor, only an index.
struct Packed {
  Quantized numbers;
  std::vector<int> shape;
  int axis;  // Of its scales. -1 for blocks along the last axis.
};

class Graph {
 public:
  Graph(const ModelFile& file, tflite::Subgraph& subgraph) : file(file), subgraph(subgraph) {}

  const ModelFile& file;
  tflite::Subgraph& subgraph;
  std::map<int, Packed> packed;
  std::set<int> bfloat16;  // Held as float32.

  // Reports why the model cannot run, if nothing has yet. Loading goes on to the end of the node.
  void Refuse(const std::string& reason);
  bool refused() const { return refused_; }

  // A reference lasts only until a tensor is added. An absent input has kTfLiteNoType.
  const TfLiteTensor& operator[](int index) const;
  std::vector<int> Shape(int index) const;
  bool IsConstant(int index) const;
  bool HasOneScale(int index) const { return (*this)[index].params.scale != 0; }
  // Of a constant of at most 16 bits that is not sparse. Without a scale, its scale is 1.
  std::optional<Packed> Integers(int index);

  int NewIndex();
  int NewTensor(TfLiteType type, int shaped_like);
  // Returns the bytes to fill in.
  void* MakeConstant(int index, TfLiteType type, const std::vector<int>& shape,
                     TfLiteQuantization quantization = {});
  // Gives it the type, shape, scales and data of another subgraph's tensor.
  void Copy(const TfLiteTensor& from, int index);

  // As it is, with no rewriting.
  void Add(Node node);
  const TfLiteRegistration* Builtin(tflite::BuiltinOperator code);

  // It lives as long as the subgraph.
  template <typename T>
  T& Own(T value) {
    subgraph.owned.push_back(std::make_shared<T>(std::move(value)));
    return *static_cast<T*>(subgraph.owned.back().get());
  }

  // For one of src/kernels.
  template <typename Options>
  void Add(Node node, Options options) {
    node.options.reset(new (std::malloc(sizeof(void*))) Options*(&Own(std::move(options))));
    Add(std::move(node));
  }

  // What rewrite.cc has made of a tensor, by its index and a number for the form.
  std::map<std::pair<int, int>, int> made;

 private:
  bool refused_ = false;
};

TfLiteQuantization AffineQuantization(const float* scales, const int* zero_points, int count,
                                      int axis);

}  // namespace tfbuild

#endif
