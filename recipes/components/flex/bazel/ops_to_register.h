// Each file registers only the operators in its own TFBUILD_OPERATORS, as in ",Erf,Erfc,". One list
// for all files would make a new operator recompile them all.
#ifndef TFBUILD_OPS_TO_REGISTER_H_
#define TFBUILD_OPS_TO_REGISTER_H_

#include <string_view>

#ifndef TFBUILD_OPERATORS
#define TFBUILD_OPERATORS ","
#endif

namespace tfbuild {

constexpr bool Lists(std::string_view list, std::string_view name) {
  for (size_t at = list.find(name); at != list.npos; at = list.find(name, at + 1)) {
    if (list[at - 1] == ',' && list[at + name.size()] == ',') return true;
  }
  return false;
}

}  // namespace tfbuild

#define SHOULD_REGISTER_OP(name) ::tfbuild::Lists(TFBUILD_OPERATORS, name)
#define SHOULD_REGISTER_OP_KERNEL(type) true
#define SHOULD_REGISTER_OP_GRADIENT false

#endif
