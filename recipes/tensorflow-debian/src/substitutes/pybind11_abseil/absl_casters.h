// abseil's string_view and optional are the standard ones here, which pybind11 knows.
#include "pybind11/stl.h"
