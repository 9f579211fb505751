// A model with an open size computes its shapes with ordinary operators. Lite takes the results for
// unknown, and then delegates nothing. But they are known as soon as the inputs' sizes are.
#ifndef TFBUILD_OPEN_SIZES_OPEN_SIZES_H_
#define TFBUILD_OPEN_SIZES_OPEN_SIZES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "tensorflow/lite/c/common.h"

namespace tfbuild {

// A delegate's flag: it declines every node that has a dynamic tensor, so it may see such a graph.
constexpr int64_t kDeclinesDynamicNodes = int64_t{1} << 40;

// If a prepared node only does arithmetic on shapes and constants, gives its outputs memory of
// their own, as constants. The caller must then run the node.
bool MakeOutputsConstant(TfLiteContext& context, const TfLiteNode& node, int code,
                         const std::vector<int>& graph_outputs);

// Whether the node did all its work while it was prepared.
bool IsFinished(const TfLiteContext& context, const TfLiteNode& node);

// While it lives, the outputs of nodes that could not be prepared yet count as dynamic.
class UnknownSizes {
 public:
  explicit UnknownSizes(TfLiteContext& context) : context_(context) {}
  ~UnknownSizes();
  void Add(const TfLiteNode& node);

 private:
  TfLiteContext& context_;
  std::vector<std::pair<int, TfLiteAllocationType>> before_;
};

}  // namespace tfbuild

#endif
