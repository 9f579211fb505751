// What Lite's schema has gained since 2.14. maintenance/generate_lite_operators.py reads this file.
#ifndef TFBUILD_LOADING_NEWER_H_
#define TFBUILD_LOADING_NEWER_H_

#include "tensorflow/lite/schema/schema_generated.h"

namespace tfbuild {

enum NewerType { kBfloat16 = 18, kInt2, kUint4 };
enum NewerCode {
  kStablehloAdd = 163,
  kStablehloMultiply = 165,
  kStablehloMaximum,
  kStablehloMinimum = 181,
  kStablehloScatter = 190,
  kStablehloPad = 195,
  kStablehloGather = 201,
  kStablehloComposite = 206,
};
constexpr int kBlockwiseQuantization = 2;

// The last version that we run of each operator, where that is past the last that Lite registers.
// None has a new option. They add types, which rewrite.cc turns into ones that the kernel knows.
constexpr struct {
  tflite::BuiltinOperator code;
  int version;
} kLastVersions[] = {
    {tflite::BuiltinOperator_CAST, 8},
    {tflite::BuiltinOperator_CONV_2D, 8},
    {tflite::BuiltinOperator_DEQUANTIZE, 8},
    {tflite::BuiltinOperator_DYNAMIC_UPDATE_SLICE, 4},
    {tflite::BuiltinOperator_EMBEDDING_LOOKUP, 5},
    {tflite::BuiltinOperator_EQUAL, 5},
    {tflite::BuiltinOperator_FULLY_CONNECTED, 14},
    {tflite::BuiltinOperator_GATHER, 7},
    {tflite::BuiltinOperator_GATHER_ND, 5},
    {tflite::BuiltinOperator_LOG, 2},
    {tflite::BuiltinOperator_NOT_EQUAL, 4},
    {tflite::BuiltinOperator_PAD, 5},
    {tflite::BuiltinOperator_PADV2, 5},
    {tflite::BuiltinOperator_RSQRT, 3},
    {tflite::BuiltinOperator_SQRT, 2},
    {tflite::BuiltinOperator_TRANSPOSE_CONV, 5},
};

// The names of the operators that follow BuiltinOperator_MAX.
constexpr const char* kNewerNames[] = {
    "STABLEHLO_LOGISTIC",
    "STABLEHLO_ADD",
    "STABLEHLO_DIVIDE",
    "STABLEHLO_MULTIPLY",
    "STABLEHLO_MAXIMUM",
    "STABLEHLO_RESHAPE",
    "STABLEHLO_CLAMP",
    "STABLEHLO_CONCATENATE",
    "STABLEHLO_BROADCAST_IN_DIM",
    "STABLEHLO_CONVOLUTION",
    "STABLEHLO_SLICE",
    "STABLEHLO_CUSTOM_CALL",
    "STABLEHLO_REDUCE",
    "STABLEHLO_ABS",
    "STABLEHLO_AND",
    "STABLEHLO_COSINE",
    "STABLEHLO_EXPONENTIAL",
    "STABLEHLO_FLOOR",
    "STABLEHLO_LOG",
    "STABLEHLO_MINIMUM",
    "STABLEHLO_NEGATE",
    "STABLEHLO_OR",
    "STABLEHLO_POWER",
    "STABLEHLO_REMAINDER",
    "STABLEHLO_RSQRT",
    "STABLEHLO_SELECT",
    "STABLEHLO_SUBTRACT",
    "STABLEHLO_TANH",
    "STABLEHLO_SCATTER",
    "STABLEHLO_COMPARE",
    "STABLEHLO_CONVERT",
    "STABLEHLO_DYNAMIC_SLICE",
    "STABLEHLO_DYNAMIC_UPDATE_SLICE",
    "STABLEHLO_PAD",
    "STABLEHLO_IOTA",
    "STABLEHLO_DOT_GENERAL",
    "STABLEHLO_REDUCE_WINDOW",
    "STABLEHLO_SORT",
    "STABLEHLO_WHILE",
    "STABLEHLO_GATHER",
    "STABLEHLO_TRANSPOSE",
    "DILATE",
    "STABLEHLO_RNG_BIT_GENERATOR",
    "REDUCE_WINDOW",
    "STABLEHLO_COMPOSITE",
    "STABLEHLO_SHIFT_LEFT",
    "STABLEHLO_CBRT",
    "STABLEHLO_CASE",
};

// A table of the newer schema. Its fields go by their number there.
class NewerTable {
 public:
  explicit NewerTable(const void* table) : table_(static_cast<const flatbuffers::Table*>(table)) {}

  template <typename T>
  T Number(int field) const {
    return table_ ? table_->GetField<T>(Offset(field), 0) : 0;
  }
  NewerTable Table(int field) const { return NewerTable(Pointer<void>(field)); }
  std::vector<int64_t> Numbers(int field) const {
    const auto* numbers = Pointer<flatbuffers::Vector<int64_t>>(field);
    // They may be aligned to only four bytes.
    std::vector<int64_t> copy(numbers ? numbers->size() : 0);
    if (numbers)
      std::copy_n(numbers->Data(), copy.size() * 8, reinterpret_cast<uint8_t*>(copy.data()));
    return copy;
  }
  bool Has(int field) const { return table_ && table_->CheckField(Offset(field)); }

 private:
  static int Offset(int field) { return flatbuffers::FieldIndexToOffset(field); }
  template <typename T>
  const T* Pointer(int field) const {
    return table_ ? table_->GetPointer<const T*>(Offset(field)) : nullptr;
  }

  const flatbuffers::Table* table_;
};

inline NewerTable NewerOptions(const tflite::Operator& node) { return NewerTable(&node).Table(12); }

}  // namespace tfbuild

#endif
