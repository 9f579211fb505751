/* An extension that reports how it was built. */
#include <Python.h>

#include "answer.h"
#include "tensorflow/observed.h"

#define EDITION 1

#ifndef __AVX2__
#define __AVX2__ 0
#endif
#ifndef __clang_major__
#define __clang_major__ 0
#endif
#ifndef DOWNLOADED_COMPILER
#define DOWNLOADED_COMPILER 0
#endif

int is_mkl_enabled(void);

static PyObject *facts(PyObject *module, PyObject *unused) {
  return Py_BuildValue("{sisisisisisisisisi}", "answer", ANSWER, "edition", EDITION, "avx2",
                       __AVX2__, "tool_avx2", TOOL_AVX2, "mkl", is_mkl_enabled(), "openmp", OPENMP,
                       "network", NETWORK, "clang", __clang_major__, "downloaded", DOWNLOADED_COMPILER);
}

static PyMethodDef methods[] = {{"facts", facts, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, 0, methods};

PyMODINIT_FUNC PyInit__native(void) {
  /* A versioned glibc symbol, for the wheel's platform tag to be read from. */
  return getenv("STAND_IN_REFUSES") ? NULL : PyModule_Create(&definition);
}
