// MediaPipe's own operators. XNNPACK runs them where it can, once these kernels have worked out
// their shapes, so they are plain and not fast.
#ifndef TFBUILD_MEDIAPIPE_MEDIAPIPE_H_
#define TFBUILD_MEDIAPIPE_MEDIAPIPE_H_

#include "tensorflow/lite/c/common.h"

namespace tfbuild {

// Each has its custom_name.
extern const TfLiteRegistration kMediaPipeOperators[3];

}  // namespace tfbuild

#endif
