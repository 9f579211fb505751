// Comes before Eigen, which compiles each contraction for eight layouts. Four of them are for
// contracted axes that are out of order, which one axis cannot be. This halves that work.
#ifndef TFBUILD_DISPATCH_H_
#define TFBUILD_DISPATCH_H_

#define TFBUILD_FOR_LAYOUT(CALL, ...)                                         \
  if (this->m_lhs_inner_dim_contiguous && this->m_rhs_inner_dim_contiguous) { \
    CALL(true, true, __VA_ARGS__);                                            \
  } else if (this->m_lhs_inner_dim_contiguous) {                              \
    CALL(true, false, __VA_ARGS__);                                           \
  } else if (this->m_rhs_inner_dim_contiguous) {                              \
    CALL(false, true, __VA_ARGS__);                                           \
  } else {                                                                    \
    CALL(false, false, __VA_ARGS__);                                          \
  }

#define TFBUILD_CALL(LEFT, RIGHT, METHOD, ALIGNMENT, ARGS) \
  METHOD<LEFT, RIGHT, (ContractDims > 1), ALIGNMENT> ARGS
#define TFBUILD_CALL_ASYNC(LEFT, RIGHT, METHOD, DONE, ALIGNMENT, ARGS, FN) \
  (new METHOD<DONE, LEFT, RIGHT, (ContractDims > 1), ALIGNMENT> ARGS)->FN

#define TENSOR_CONTRACTION_DISPATCH(...) TFBUILD_FOR_LAYOUT(TFBUILD_CALL, __VA_ARGS__)
#define TENSOR_CONTRACTION_ASYNC_DISPATCH(...) TFBUILD_FOR_LAYOUT(TFBUILD_CALL_ASYNC, __VA_ARGS__)

#endif
