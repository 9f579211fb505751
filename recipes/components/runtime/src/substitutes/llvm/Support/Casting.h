// The eager runtime tells its classes apart by a static classof(), and takes these from LLVM.
#ifndef TFBUILD_CASTING_H_
#define TFBUILD_CASTING_H_

#include <type_traits>

namespace llvm {

template <typename To, typename From>
bool isa(const From* object) {
  if constexpr (std::is_base_of_v<To, From>) {
    return true;
  } else {
    return To::classof(object);
  }
}

template <typename To, typename From>
auto dyn_cast(From* object) {
  using Result = std::conditional_t<std::is_const_v<From>, const To, To>;
  return isa<To>(object) ? static_cast<Result*>(object) : nullptr;
}

}  // namespace llvm

#endif
