#ifndef TFBUILD_LOADING_READABLE_H_
#define TFBUILD_LOADING_READABLE_H_

#include <vector>

#include "tensorflow/lite/core/subgraph.h"

namespace tfbuild {

// The inner tensors that programs read after a run: what each output is made from, and a
// classifier's logits and features. With Lite's own kernels, nothing has overwritten those yet.
std::vector<int> ReadableTensors(const tflite::Subgraph& subgraph);

}  // namespace tfbuild

#endif
