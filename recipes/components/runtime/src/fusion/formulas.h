// The elementwise operators on floats that can be steps of one _FusedElementwise.
#ifndef TFBUILD_FORMULAS_H_
#define TFBUILD_FORMULAS_H_

#include <cstdint>
#include <string_view>

namespace tensorflow::fusion {

struct Formula {
  std::string_view op;
  int operands;
  bool broadcasts;
  int cycles;  // For eight elements.
  // `out` may be `x` or `y`. A formula of one operand does not read `y`.
  void (*apply)(float* out, const float* x, const float* y, int64_t count);
};

// Null for an operator that has none.
const Formula* FormulaOf(std::string_view op);

inline constexpr char kFusedOp[] = "_FusedElementwise";

// As an operand: the value of the variable that the last step updates.
inline constexpr int kVariable = -1;

}  // namespace tensorflow::fusion

#endif
