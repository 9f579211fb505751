#include "tfbuild_vendor/src/label_image/session.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tensorflow/core/protobuf/config.pb.h"

namespace label_image {
namespace {

// For one picture, optimising the graph costs more than it saves, and copies the weights.
Owned<TF_SessionOptions> WithoutOptimisers(TF_Status* status) {
  tensorflow::ConfigProto config;
  tensorflow::GraphOptions& graph = *config.mutable_graph_options();
  graph.mutable_rewrite_options()->set_disable_meta_optimizer(true);
  graph.mutable_optimizer_options()->set_opt_level(tensorflow::OptimizerOptions::L0);
  const std::string bytes = config.SerializeAsString();
  Owned<TF_SessionOptions> options(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  TF_SetConfig(options.get(), bytes.data(), bytes.size(), status);
  return options;
}

void Close(TF_Session* session) {
  const Owned<TF_Status> ignored(TF_NewStatus(), TF_DeleteStatus);
  TF_DeleteSession(session, ignored.get());
}

}  // namespace

Tensor NewTensor(TF_DataType type, const Shape& shape) {
  size_t bytes = type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type);
  for (const int64_t length : shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) throw std::bad_alloc();
  }
  return Tensor(TF_AllocateTensor(type, shape.data(), shape.size(), bytes), TF_DeleteTensor);
}

Tensor StringTensor(const std::string& bytes, const Shape& shape) {
  const Tensor tensor = NewTensor(TF_STRING, shape);
  auto* text = static_cast<TF_TString*>(TF_TensorData(tensor.get()));
  TF_StringInit(text);
  TF_StringCopy(text, bytes.data(), bytes.size());
  return Tensor(tensor.get(), [tensor, text](TF_Tensor*) { TF_StringDealloc(text); });
}

std::string ReadFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  char chunk[1 << 16];
  while (const size_t count = file ? std::fread(chunk, 1, sizeof chunk, file.get()) : 0) {
    bytes.append(chunk, count);
  }
  if (!file || std::ferror(file.get())) {
    throw Problem(absl::StrCat("Cannot read ", path, ": ", std::strerror(errno), "."));
  }
  return bytes;
}

void Session::Import(const tensorflow::GraphDef& graph) {
  const std::string bytes = graph.SerializeAsString();
  const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
  const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                TF_DeleteImportGraphDefOptions);
  TF_GraphImportGraphDef(graph_.get(), &buffer, options.get(), status_.get());
  Check("load");
  const auto settings = WithoutOptimisers(status_.get());
  session_.reset(TF_NewSession(graph_.get(), settings.get(), status_.get()), Close);
  Check("load");
}

std::string Session::LoadSavedModel(const std::string& folder) {
  const char* const tag = "serve";
  const Owned<TF_Buffer> meta_graph(TF_NewBuffer(), TF_DeleteBuffer);
  const auto settings = WithoutOptimisers(status_.get());
  session_.reset(TF_LoadSessionFromSavedModel(settings.get(), nullptr, folder.c_str(), &tag, 1,
                                              graph_.get(), meta_graph.get(), status_.get()),
                 Close);
  Check("load");
  return std::string(static_cast<const char*>(meta_graph->data), meta_graph->length);
}

TF_Output Session::Find(const std::string& tensor) const {
  const std::pair<std::string, std::string> parts = absl::StrSplit(tensor, ':');
  TF_Output found{TF_GraphOperationByName(graph_.get(), parts.first.c_str()), 0};
  const bool is_number = parts.second.empty() || absl::SimpleAtoi(parts.second, &found.index);
  if (!found.oper || !is_number || found.index < 0 ||
      found.index >= TF_OperationNumOutputs(found.oper)) {
    throw Problem(absl::StrCat(name_, " has no tensor named '", tensor,
                               "'. Leave out --input_layer and --output_layer to find its own."));
  }
  return found;
}

Shape Session::ShapeOf(TF_Output tensor, const Shape& otherwise) const {
  const int rank = TF_GraphGetTensorNumDims(graph_.get(), tensor, status_.get());
  if (rank < 0) return otherwise;
  Shape shape(rank);
  TF_GraphGetTensorShape(graph_.get(), tensor, shape.data(), rank, status_.get());
  Check("read");
  return shape;
}

void Session::Feed(TF_Output tensor, Tensor value) {
  fed_.push_back(tensor);
  values_.push_back(std::move(value));
}

Tensor Session::Run(TF_Output wanted) {
  std::vector<TF_Tensor*> values;
  for (const Tensor& value : values_) values.push_back(value.get());
  TF_Tensor* result = nullptr;
  TF_SessionRun(session_.get(), nullptr, fed_.data(), values.data(), fed_.size(), &wanted, &result,
                1, nullptr, 0, nullptr, status_.get());
  Check("use");
  return Tensor(result, TF_DeleteTensor);
}

void Session::Check(const char* doing) const {
  if (TF_GetCode(status_.get()) != TF_OK) {
    throw Problem(absl::StrCat("Cannot ", doing, " ", name_, ": ", TF_Message(status_.get())));
  }
}

}  // namespace label_image
