// Today's converters write operators, versions and types that this Lite has never heard of. Most
// can be said with what it has, so they are rewritten as a model loads. The rest are refused by
// name.
#ifndef TFBUILD_LOADING_LOAD_H_
#define TFBUILD_LOADING_LOAD_H_

#include <memory>
#include <vector>

#include "tensorflow/lite/allocation.h"
#include "tensorflow/lite/core/api/op_resolver.h"
#include "tensorflow/lite/core/subgraph.h"
#include "tensorflow/lite/schema/schema_generated.h"

namespace tfbuild {

// For an operator or a version that the resolver lacks and AddNodes knows. Otherwise null.
const TfLiteRegistration* NewerOperator(const tflite::OperatorCode& code,
                                        const tflite::OpResolver& resolver);

// Whether it is left to AddNodes to define.
bool IsNewerTensor(const tflite::Tensor& tensor);

struct ModelFile {
  const tflite::Model& model;
  const tflite::Allocation* allocation;
  const tflite::OpResolver& resolver;
  const std::vector<const TfLiteRegistration*>& registrations;  // For each of its operator codes.
  tflite::ErrorReporter& errors;
};

using Subgraphs = std::vector<std::unique_ptr<tflite::Subgraph>>;

// The subgraphs must have their tensors.
TfLiteStatus AddNodes(const ModelFile& file, Subgraphs& subgraphs);

}  // namespace tfbuild

#endif
