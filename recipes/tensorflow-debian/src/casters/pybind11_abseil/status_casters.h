// Returning a failed status to Python raises an error.
#ifndef TFBUILD_STATUS_CASTERS_H_
#define TFBUILD_STATUS_CASTERS_H_

#include "tensorflow/python/lib/core/pybind11_status.h"

namespace pybind11::google {
inline void ImportStatusModule() {}
}  // namespace pybind11::google

#endif
