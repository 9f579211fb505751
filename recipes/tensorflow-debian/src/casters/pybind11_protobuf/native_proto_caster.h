// The modules that this build has pass messages to Python as bytes, and need no caster.
#ifndef TFBUILD_NATIVE_PROTO_CASTER_H_
#define TFBUILD_NATIVE_PROTO_CASTER_H_

namespace pybind11_protobuf {
inline void ImportNativeProtoCasters() {}
}  // namespace pybind11_protobuf

#endif
