// What the kernels share.
#ifndef TFBUILD_KERNELS_TENSORS_H_
#define TFBUILD_KERNELS_TENSORS_H_

#include <algorithm>
#include <vector>

#include "tensorflow/lite/kernels/kernel_util.h"
#include "tfbuild_vendor/src/kernels/kernels.h"

namespace tfbuild {

using Shape = std::vector<int>;

inline Shape ShapeOf(const TfLiteTensor& tensor) {
  return {tensor.dims->data, tensor.dims->data + tensor.dims->size};
}

inline const TfLiteTensor& Input(TfLiteContext* context, TfLiteNode* node, int index) {
  return context->tensors[node->inputs->data[index]];
}

inline TfLiteTensor& Output(TfLiteContext* context, TfLiteNode* node) {
  return context->tensors[node->outputs->data[0]];
}

inline size_t Count(const TfLiteTensor& tensor) { return tflite::NumElements(&tensor); }

inline int64_t IndexAt(const TfLiteTensor& indices, size_t at) {
  return indices.type == kTfLiteInt64 ? indices.data.i64[at] : indices.data.i32[at];
}

inline TfLiteStatus ResizeOutput(TfLiteContext* context, TfLiteNode* node, const Shape& shape) {
  TfLiteIntArray* dims = TfLiteIntArrayCreate(shape.size());
  std::copy(shape.begin(), shape.end(), dims->data);
  return context->ResizeTensor(context, &Output(context, node), dims);
}

inline TfLiteStatus ResizeLikeInput(TfLiteContext* context, TfLiteNode* node) {
  return ResizeOutput(context, node, ShapeOf(Input(context, node, 0)));
}

// Calls `visit` with the coordinates of each element, and its place in memory.
template <typename Visit>
void EachElement(const Shape& shape, Visit visit) {
  if (std::count(shape.begin(), shape.end(), 0)) return;
  Shape at(shape.size());
  for (size_t place = 0;; place++) {
    visit(at, place);
    int axis = shape.size() - 1;
    while (axis >= 0 && ++at[axis] == shape[axis]) at[axis--] = 0;
    if (axis < 0) return;
  }
}

using Step = TfLiteStatus (*)(TfLiteContext*, TfLiteNode*);

// Only one that keeps a builtin operator's inputs and options may have its code.
constexpr TfLiteRegistration Kernel(Step prepare, Step run, int code, const char* name = nullptr) {
  TfLiteRegistration registration = {};
  registration.prepare = prepare;
  registration.invoke = run;
  registration.builtin_code = code;
  registration.custom_name = name;
  registration.version = 1;
  return registration;
}

}  // namespace tfbuild

#endif
