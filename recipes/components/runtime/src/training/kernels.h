// What TensorFlow's oneDNN kernels ask first, once they have checked their inputs. Each function
// does the work where our loops were measured to be faster. Otherwise it returns false.
#ifndef TFBUILD_KERNELS_H_
#define TFBUILD_KERNELS_H_

#include "dnnl.hpp"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/util/einsum_op_util.h"
#include "tensorflow/core/util/tensor_format.h"

namespace tensorflow::own {

// Inputs 0 and 1 are the matrices, and input 2 is the bias if `fused` names one.
bool MatMul(OpKernelContext* context, bool transpose_a, bool transpose_b,
            const std::vector<string>& fused = {});

bool Einsum(OpKernelContext* context, const OperandLabels& inputs, const Labels& output);

// The sizes of a convolution's output, as NCHW, and how its filter moves down and across.
struct Movement {
  const dnnl::memory::dims &outputs, &strides, &dilations, &padding;
};

// Input 0 is the images, and input 2 the gradient. A second output is the bias's gradient.
bool FilterGradient(OpKernelContext* context, TensorFormat format, const TensorShape& filter,
                    bool is_depthwise, Movement movement);

// These two are for training. They read the inputs of FusedBatchNorm, and of its gradient.
// The untyped results have the type of the input.
bool BatchNorm(OpKernelContext* context, TensorFormat format, float epsilon, bool relu, Tensor* y,
               void* mean, void* variance);
bool BatchNormGradient(OpKernelContext* context, TensorFormat format, float epsilon, Tensor* dx,
                       void* dscale, void* doffset);

}  // namespace tensorflow::own

#endif
