// Prints TensorFlow's version, and the square of a matrix from the eager C API.
#include <stdio.h>
#include <string.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api.h"

int main(void) {
  const float numbers[] = {1, 2, 3, 4};
  const int64_t shape[] = {2, 2};
  TF_Status* status = TF_NewStatus();
  TFE_Context* context = TFE_NewContext(TFE_NewContextOptions(), status);
  TF_Tensor* matrix = TF_AllocateTensor(TF_FLOAT, shape, 2, sizeof numbers);
  memcpy(TF_TensorData(matrix), numbers, sizeof numbers);
  TFE_TensorHandle *handle = TFE_NewTensorHandle(matrix, status), *product;
  TFE_Op* multiply = TFE_NewOp(context, "MatMul", status);
  TFE_OpAddInput(multiply, handle, status);
  TFE_OpAddInput(multiply, handle, status);
  int count = 1;
  TFE_Execute(multiply, &product, &count, status);
  if (TF_GetCode(status) != TF_OK) return fputs(TF_Message(status), stderr), 1;
  const float* square = TF_TensorData(TFE_TensorHandleResolve(product, status));
  printf("%s %g %g %g %g\n", TF_Version(), square[0], square[1], square[2], square[3]);
  return 0;
}
