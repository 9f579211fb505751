#include "tfbuild_vendor/src/loading/readable.h"

#include <map>
#include <set>

#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/context_util.h"

namespace tfbuild {
namespace {

// Storing a tensor costs a fusion, so further back only small ones are.
constexpr int kSteps = 4;
constexpr size_t kSmallBytes = 32 << 10;

}  // namespace

std::vector<int> ReadableTensors(const tflite::Subgraph& subgraph) {
  std::map<int, const std::pair<TfLiteNode, TfLiteRegistration>*> makers;
  for (const auto& row : subgraph.nodes_and_registration()) {
    if (row.second.builtin_code == kTfLiteBuiltinDensify) continue;
    for (const int output : tflite::TfLiteIntArrayView(row.first.outputs)) makers[output] = &row;
  }
  std::set<int> found;
  for (int index : subgraph.outputs()) {
    for (int step = 0; step < kSteps && makers.count(index); step++) {
      const auto& [node, kernel] = *makers.at(index);
      for (const int input : tflite::TfLiteIntArrayView(node.inputs)) {
        if (input < 0 || !makers.count(input)) continue;
        if (!step || subgraph.tensor(input)->bytes <= kSmallBytes) found.insert(input);
      }
      if (!node.inputs->size || kernel.builtin_code == kTfLiteBuiltinFullyConnected ||
          kernel.builtin_code == kTfLiteBuiltinConv2d) {
        break;
      }
      index = node.inputs->data[0];
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace tfbuild
