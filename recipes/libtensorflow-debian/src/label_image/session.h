// The C API's objects, owned, and its failures as exceptions.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tensorflow/core/framework/graph.pb.h"

namespace label_image {

// Its text is for the user.
using Problem = std::runtime_error;

// An unknown length is -1.
using Shape = std::vector<int64_t>;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using Tensor = std::shared_ptr<TF_Tensor>;

Tensor NewTensor(TF_DataType type, const Shape& shape);
Tensor StringTensor(const std::string& bytes, const Shape& shape);
std::string ReadFile(const std::string& path);

class Session {
 public:
  // `name` says what the graph is, in messages.
  explicit Session(std::string name) : name_(std::move(name)) {}

  void Import(const tensorflow::GraphDef& graph);
  // Returns the MetaGraphDef, serialised.
  std::string LoadSavedModel(const std::string& folder);

  // By "operator" or "operator:index".
  TF_Output Find(const std::string& tensor) const;
  // Of an unknown rank, `otherwise`.
  Shape ShapeOf(TF_Output tensor, const Shape& otherwise) const;

  // For every later run.
  void Feed(TF_Output tensor, Tensor value);
  Tensor Run(TF_Output wanted);

 private:
  void Check(const char* doing) const;

  const std::string name_;
  const Owned<TF_Status> status_{TF_NewStatus(), TF_DeleteStatus};
  const Owned<TF_Graph> graph_{TF_NewGraph(), TF_DeleteGraph};
  std::vector<TF_Output> fed_;
  std::vector<Tensor> values_;
  std::shared_ptr<TF_Session> session_;
};

}  // namespace label_image
