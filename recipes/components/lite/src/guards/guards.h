// Many of Lite's kernels assume that tensors are not empty, or have few axes.
#ifndef TFBUILD_GUARDS_GUARDS_H_
#define TFBUILD_GUARDS_GUARDS_H_

#include "tensorflow/lite/c/common.h"

namespace tfbuild {

// Runs a prepared node, and shows its kernel only shapes that it knows.
TfLiteStatus InvokeSafely(TfLiteContext& context, TfLiteNode& node,
                          const TfLiteRegistration& kernel);

}  // namespace tfbuild

#endif
