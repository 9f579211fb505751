#include "tfbuild_vendor/src/fusion/formulas.h"

#include "tensorflow/core/kernels/cwise_ops.h"
#include "tensorflow/core/kernels/cwise_ops_gradients.h"

namespace tensorflow::fusion {
namespace {

using Out = Eigen::Map<Eigen::ArrayXf>;
using In = Eigen::Map<const Eigen::ArrayXf>;

// These take the operators' own functors, so that fusing changes no result.
template <template <typename> class Functor>
constexpr Formula Unary(std::string_view op, int cycles = 1) {
  return {op, 1, false, cycles, [](float* out, const float* x, const float*, int64_t count) {
            Out(out, count) = In(x, count).unaryExpr(typename Functor<float>::func());
          }};
}

template <template <typename> class Functor>
constexpr Formula Binary(std::string_view op, bool broadcasts = true, int cycles = 1) {
  return {op, 2, broadcasts, cycles, [](float* out, const float* x, const float* y, int64_t count) {
            Out(out, count) =
                In(x, count).binaryExpr(In(y, count), typename Functor<float>::func());
          }};
}

constexpr Formula kFormulas[] = {
    Binary<functor::add>("Add"),
    Binary<functor::add>("AddV2"),
    Binary<functor::add>("AddN", false),
    Binary<functor::add>("AssignAddVariableOp", false),
    Binary<functor::sub>("Sub"),
    Binary<functor::sub>("AssignSubVariableOp", false),
    Binary<functor::mul>("Mul"),
    Binary<functor::div>("RealDiv", true, 5),
    Binary<functor::sigmoid_grad>("SigmoidGrad", false, 2),
    Binary<functor::tanh_grad>("TanhGrad", false, 2),
    Unary<functor::neg>("Neg"),
    Unary<functor::square>("Square"),
    Unary<functor::sqrt>("Sqrt", 8),
    Unary<functor::exp>("Exp", 12),
    Unary<functor::erf>("Erf", 16),
    Unary<functor::sigmoid>("Sigmoid", 16),
    Unary<functor::tanh>("Tanh", 16),
};

}  // namespace

const Formula* FormulaOf(std::string_view op) {
  for (const Formula& formula : kFormulas) {
    if (formula.op == op) return &formula;
  }
  return nullptr;
}

}  // namespace tensorflow::fusion
