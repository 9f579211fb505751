// Lite's Python module. pybind11 cannot keep to Python's stable ABI, so this takes the place of
// upstream's binding. It has the calls that interpreter.py makes.

#include "tensorflow/lite/python/interpreter_wrapper/interpreter_wrapper.h"
#include "tfbuild_vendor/src/python/calls.h"

namespace tfbuild::python {
namespace {

using Wrapper = tflite::interpreter_wrapper::InterpreterWrapper;

struct Instance {
  PyObject head;
  Wrapper* wrapper;
};

PyTypeObject* instance_type;

Wrapper& WrapperOf(PyObject* self) { return *reinterpret_cast<Instance*>(self)->wrapper; }

// With `usual_subgraph`, a call may leave out the method's last argument.
template <auto method, int... usual_subgraph>
PyObject* Method(PyObject* self, PyObject* arguments) {
  return Guarded([&] {
    decltype(ParametersOf(method)) values;
    if constexpr (sizeof...(usual_subgraph) > 0) {
      std::get<std::tuple_size_v<decltype(values)> - 1>(values) = (usual_subgraph, ...);
    }
    const auto call = [&](auto&... each) {
      ReadAll(arguments, sizeof...(usual_subgraph), each...);
      return (WrapperOf(self).*method)(each...);
    };
    return std::apply(call, values);
  });
}

PyObject* NumSubgraphs(PyObject* self, PyObject*) {
  return PyLong_FromSize_t(WrapperOf(self).interpreter()->subgraphs_size());
}

PyObject* Address(PyObject* self, PyObject*) {
  return PyLong_FromVoidPtr(WrapperOf(self).interpreter());
}

constexpr int kEverySubgraph = -1;

#define METHOD(name, ...) {#name, Method<&Wrapper::name, ##__VA_ARGS__>, METH_VARARGS}
PyMethodDef methods[] = {
    METHOD(AllocateTensors, kEverySubgraph),
    METHOD(GetSignatureDefs),
    METHOD(GetSubgraphIndexFromSignature),
    METHOD(GetTensor, 0),
    METHOD(InputIndices),
    METHOD(Invoke, 0),
    METHOD(ModifyGraphWithDelegate),
    METHOD(NodeInputs),
    METHOD(NodeName),
    METHOD(NodeOutputs),
    METHOD(NumNodes),
    METHOD(NumTensors),
    METHOD(OutputIndices),
    METHOD(ResetVariableTensors),
    METHOD(ResizeInputTensor, 0),
    METHOD(SetNumThreads),
    METHOD(SetTensor, 0),
    METHOD(TensorName),
    METHOD(TensorQuantization),
    METHOD(TensorQuantizationParameters),
    METHOD(TensorSize),
    METHOD(TensorSizeSignature),
    METHOD(TensorSparsityParameters),
    METHOD(TensorType),
    METHOD(tensor, 0),
    {"NumSubgraphs", NumSubgraphs, METH_NOARGS},
    {"interpreter", Address, METH_NOARGS},
    {},
};

PyObject* RefuseNew(PyTypeObject*, PyObject*, PyObject*) {
  PyErr_SetString(PyExc_TypeError, "Only Interpreter makes an InterpreterWrapper.");
  return nullptr;
}

void Delete(PyObject* self) {
  delete &WrapperOf(self);
  PyObject_Free(self);
  Py_DECREF(instance_type);
}

PyType_Slot slots[] = {
    {Py_tp_new, reinterpret_cast<void*>(RefuseNew)},
    {Py_tp_dealloc, reinterpret_cast<void*>(Delete)},
    {Py_tp_methods, methods},
    {},
};

PyType_Spec specification = {
    "tflite_runtime._pywrap_tensorflow_interpreter_wrapper.InterpreterWrapper", sizeof(Instance), 0,
    Py_TPFLAGS_DEFAULT, slots};

// `open` takes the model as the caller gave it, and then the rest of upstream's parameters.
template <typename Open>
PyObject* Create(PyObject* arguments, Open open) {
  return Guarded([&] {
    PyObject* model;
    int resolver;
    std::vector<std::string> by_name;
    std::vector<std::function<void(uintptr_t)>> by_function;
    bool preserve_tensors, no_clustering;
    ReadAll(arguments, 0, model, resolver, by_name, by_function, preserve_tensors, no_clustering);
    std::string error;
    std::unique_ptr<Wrapper> wrapper(
        open(model, resolver, by_name, by_function, &error, preserve_tensors, no_clustering));
    if (PyErr_Occurred()) throw Raised();
    if (!wrapper) Raise(PyExc_ValueError, error.c_str());
    PyObject* self = Own(PyType_GenericAlloc(instance_type, 0)).release();
    reinterpret_cast<Instance*>(self)->wrapper = wrapper.release();
    return self;
  });
}

PyObject* FromFile(PyObject*, PyObject* arguments) {
  return Create(arguments, [](PyObject* path, const auto&... rest) {
    PyObject* encoded = nullptr;
    PyUnicode_FSConverter(path, &encoded);
    return Wrapper::CreateWrapperCPPFromFile(PyBytes_AsString(Own(encoded).get()), rest...);
  });
}

PyObject* FromBuffer(PyObject*, PyObject* arguments) {
  return Create(arguments, [](PyObject* content, const auto&... rest) {
    if (!PyBytes_Check(content)) Raise(PyExc_TypeError, "model_content must be bytes.");
    return Wrapper::CreateWrapperCPPFromBuffer(content, rest...);
  });
}

PyMethodDef functions[] = {
    {"CreateWrapperFromFile", FromFile, METH_VARARGS},
    {"CreateWrapperFromBuffer", FromBuffer, METH_VARARGS},
    {},
};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_pywrap_tensorflow_interpreter_wrapper", nullptr,
                          -1, functions};

}  // namespace

extern "C" __attribute__((visibility("default"))) PyObject*
PyInit__pywrap_tensorflow_interpreter_wrapper() {
  return Guarded([] {
    Owned module = Own(PyModule_Create(&definition));
    PyObject* type = Own(PyType_FromSpec(&specification)).release();
    instance_type = reinterpret_cast<PyTypeObject*>(type);
    PyObject_SetAttrString(module.get(), "InterpreterWrapper", type);
    return module.release();
  });
}

}  // namespace tfbuild::python
