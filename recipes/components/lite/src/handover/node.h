#ifndef TFBUILD_HANDOVER_NODE_H_
#define TFBUILD_HANDOVER_NODE_H_

#include <map>

#include "tensorflow/lite/c/builtin_op_data.h"
#include "tfbuild_vendor/src/handover/handover.h"

namespace tfbuild::handover {

using Shape = std::vector<size_t>;

struct Value {
  uint32_t id;
  Shape shape;
};

size_t Count(const Shape& shape, size_t from = 0);

// Lite has prepared the node, so its shapes and options are known to fit together.
class Node {
 public:
  Node(const Delegation& delegation, const TfLiteNode& node)
      : graph_(delegation.graph), node_(node), delegation_(delegation) {}

  bool failed() const { return failed_; }
  const TfLiteTensor& Input(int i) const { return delegation_.tensors[node_.inputs->data[i]]; }
  const TfLiteTensor& Output() const { return delegation_.tensors[node_.outputs->data[0]]; }
  template <typename T>
  const T& Options() const {
    return *static_cast<const T*>(node_.builtin_data);
  }

  // Whether the first `count` inputs and all outputs hold numbers of one kind that XNNPACK has, and
  // the other inputs are constants.
  bool Fits(int count) const;
  bool FitsFloat(int count = 1) const { return IsFloat() && Fits(count); }

  // Has `work` define a node with one output as if its tensors held floats, and converts them.
  template <typename Work>
  bool InFloats(Work work) {
    converts_ = Input(0).type != kTfLiteFloat32;
    if (!work()) return false;
    if (graph_ && converts_) Convert(Out(0), Stored(node_.outputs->data[0]));
    return true;
  }

  // Each of these returns whether XNNPACK can do the node's work.
  bool OnlyReshape();
  bool Transpose();
  bool StridedSlice();
  bool Split(bool unpack);  // SPLIT_V, or UNPACK, whose outputs lack the axis.
  bool Join(bool pack);     // CONCATENATION, or PACK, whose inputs lack the axis.
  bool PadWithValue();
  bool ReciprocalRoot();
  bool Reduce(xnn_reduce_operator which);
  bool Unary(xnn_unary_operator which);
  bool Binary(xnn_binary_operator which);
  bool Softmax();
  bool MatrixProduct();
  // Dynamic-range layers, which round float inputs to 8 bits as they run.
  bool DenseWith4Bits();
  bool DenseWith8Bits();
  bool ConvolutionWith8Bits();

 private:
  bool Knows(const TfLiteTensor& tensor) const;
  bool IsFloat() const { return converts_ || Input(0).type == kTfLiteFloat32; }
  Value In(int i) { return Of(node_.inputs->data[i]); }
  Value Out(int i) { return Of(node_.outputs->data[i]); }
  Value Of(int index);
  Value Stored(int index) const;
  void Convert(const Value& from, const Value& to);
  static int Axis(int axis, const Value& of) { return axis < 0 ? axis + of.shape.size() : axis; }
  void Check(xnn_status status) { failed_ |= status != xnn_status_success; }

  // A value that only XNNPACK knows, with the first input's kind of numbers.
  Value New(const Shape& shape, const float* constants = nullptr);
  void Reshape(const Value& from, const Value& to);
  Value Reshaped(const Value& from, const Shape& shape);

  // Has `define` fill a value of that shape, which ends up in `output`.
  template <typename Define>
  void Into(const Value& output, const Shape& shape, Define define) {
    const Value value = shape == output.shape ? output : New(shape);
    define(value);
    if (shape != output.shape) Reshape(value, output);
  }

  void Slice(const Value& input, const Shape& starts, const Shape& sizes, const Value& output);
  void Concatenate(const std::vector<Value>& parts, int axis, const Value& output);

  bool FitsLayer(TfLiteFusedActivation activation, int biases) const;
  bool Has8BitWeights() const;
  uint32_t Biases(int at);
  const float* EachChannel(const float* scales, size_t count, size_t channels);
  uint32_t WeightsWith8Bits();
  uint32_t Rounded(const Value& input, size_t axes_per_scale);
  void Dense(const TfLiteFullyConnectedParams& options, size_t depth, uint32_t weights,
             uint32_t biases);

  xnn_subgraph_t graph_;
  const TfLiteNode& node_;
  const Delegation& delegation_;
  bool failed_ = false, converts_ = false;
  std::map<int, Value> floats_;
};

}  // namespace tfbuild::handover

#endif
