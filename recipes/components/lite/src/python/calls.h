// Turns a Python call into a C++ one, with only Python's limited API.

#ifndef TFBUILD_PYTHON_CALLS_H_
#define TFBUILD_PYTHON_CALLS_H_

#include <Python.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace tfbuild::python {

// Thrown once Python's exception has been set.
struct Raised {};

[[noreturn]] inline void Raise(PyObject* type, const char* message) {
  PyErr_SetString(type, message);
  throw Raised();
}

using Owned = std::unique_ptr<PyObject, decltype(&Py_DecRef)>;

inline Owned Own(PyObject* object) {
  if (!object) throw Raised();
  return Owned(object, Py_DecRef);
}

inline void Read(PyObject* given, PyObject*& value) { value = given; }

inline void Read(PyObject* given, bool& value) { value = PyObject_IsTrue(given) > 0; }

// It also takes what NumPy can make an integer of, as upstream's module does.
inline void Read(PyObject* given, int& value) {
  if (PyFloat_Check(given) || !PyNumber_Check(given)) {
    Raise(PyExc_TypeError, "An index or a count must be an integer.");
  }
  const long long number = PyLong_AsLongLong(Own(PyNumber_Long(given)).get());
  value = static_cast<int>(number);
  if (value != number) Raise(PyExc_TypeError, "An index or a count must fit in 32 bits.");
}

// From its address.
template <typename Pointee>
void Read(PyObject* given, Pointee*& value) {
  value = static_cast<Pointee*>(PyLong_AsVoidPtr(given));
}

// It lasts as long as `given`.
inline void Read(PyObject* given, const char*& value) {
  value = PyBytes_Check(given) ? PyBytes_AsString(given) : PyUnicode_AsUTF8AndSize(given, nullptr);
}

inline void Read(PyObject* given, std::string& value) {
  const char* text;
  Read(given, text);
  if (text) value = text;
}

inline void Read(PyObject* given, std::function<void(uintptr_t)>& value) {
  value = [given](uintptr_t address) {
    const Owned number = Own(PyLong_FromSize_t(address));
    Own(PyObject_CallFunctionObjArgs(given, number.get(), nullptr));
  };
}

template <typename Item>
void Read(PyObject* given, std::vector<Item>& values) {
  for (Py_ssize_t i = 0; !PyErr_Occurred() && i < PyList_Size(given); ++i) {
    Read(PyList_GetItem(given, i), values.emplace_back());
  }
}

// Reads a call's arguments. The last `optional` values stay as they are if the call lacks them.
template <typename... Values>
void ReadAll(PyObject* arguments, Py_ssize_t optional, Values&... values) {
  const Py_ssize_t count = PyTuple_Size(arguments), most = sizeof...(values);
  if (count > most || count < most - optional) {
    Raise(PyExc_TypeError, "The call has too many or too few arguments.");
  }
  Py_ssize_t next = 0;
  [[maybe_unused]] const auto read = [&](auto& value) {
    if (next < count) Read(PyTuple_GetItem(arguments, next++), value);
    if (PyErr_Occurred()) throw Raised();
  };
  (read(values), ...);
}

inline PyObject* Written(PyObject* value) { return value; }
inline PyObject* Written(int value) { return PyLong_FromLong(value); }
inline PyObject* Written(const std::string& value) {
  return PyUnicode_FromStringAndSize(value.data(), value.size());
}

// Python's result for `work`. No C++ exception may pass through the interpreter.
template <typename Work>
PyObject* Guarded(Work work) {
  try {
    Owned result = Own(Written(work()));
    return PyErr_Occurred() ? nullptr : result.release();
  } catch (const Raised&) {
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::length_error& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// Only declared, for the types of a method's parameters.
template <typename Result, typename Class, typename... Parameters>
std::tuple<Parameters...> ParametersOf(Result (Class::*)(Parameters...));
template <typename Result, typename Class, typename... Parameters>
std::tuple<Parameters...> ParametersOf(Result (Class::*)(Parameters...) const);

}  // namespace tfbuild::python

#endif  // TFBUILD_PYTHON_CALLS_H_
