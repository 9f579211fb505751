// Every element-wise operator of two inputs, on the CPU. Each type of each operator compiles three
// short loops, and all of them share the handling of shapes.
#ifndef TFBUILD_BINARY_OP_H_
#define TFBUILD_BINARY_OP_H_

#include "tfbuild_vendor/src/strided/strided.h"

namespace tensorflow {

class CpuBinaryOp : public BinaryOpShared {
 public:
  CpuBinaryOp(OpKernelConstruction* context, DataType out, DataType in, Eigen::TensorOpCost cost)
      : BinaryOpShared(context, out, in), in_(in), cost_(cost) {}

  void Compute(OpKernelContext* context) final;

 private:
  // Along a row the output steps by 1, and each input by 1 or 0. The output may be an input.
  virtual void Apply(void* out, const void* x, const void* y, const tfbuild::Block& block,
                     bool* error) const = 0;

  const DataType in_;
  const Eigen::TensorOpCost cost_;
};

template <typename Functor>
class BinaryOp<CPUDevice, Functor> : public CpuBinaryOp {
  using In = typename Functor::in_type;
  using Out = typename Functor::out_type;
  using Function = typename Functor::func;
  using Traits = Eigen::internal::functor_traits<Function>;
  using Packet = typename Eigen::internal::packet_traits<In>::type;
  static constexpr int kLanes = Eigen::internal::unpacket_traits<Packet>::size;
  static constexpr bool kHasPackets = Traits::PacketAccess && std::is_same_v<In, Out> && kLanes > 1;

 public:
  explicit BinaryOp(OpKernelConstruction* context)
      : CpuBinaryOp(context, DataTypeToEnum<Out>::v(), DataTypeToEnum<In>::v(),
                    {2 * sizeof(In), sizeof(Out), Traits::Cost, kHasPackets, kLanes}) {}

 private:
  void Apply(void* out, const void* x, const void* y, const tfbuild::Block& block,
             bool* error) const override {
    auto rows = block.column_step[1] == 0   ? Rows<0, 1>
                : block.column_step[2] == 0 ? Rows<1, 0>
                                            : Rows<1, 1>;
    rows(static_cast<Out*>(out) + block.start[0], static_cast<const In*>(x) + block.start[1],
         static_cast<const In*>(y) + block.start[2], block, error);
  }

  static Function MakeFunction(bool* error) {
    if constexpr (Functor::has_errors) {
      return Function(error);
    } else {
      return Function();
    }
  }

  template <int kStep>
  static Packet Load(const In* row, tfbuild::Index i) {
    return kStep ? Eigen::internal::ploadu<Packet>(row + i) : Eigen::internal::pset1<Packet>(*row);
  }

  template <int kXStep, int kYStep>
  static void Rows(Out* out, const In* x, const In* y, const tfbuild::Block block, bool* error) {
    const Function function = MakeFunction(error);
    for (tfbuild::Index row = 0; row < block.rows; ++row) {
      tfbuild::Index i = 0;
      if constexpr (kHasPackets) {
        for (; i + kLanes <= block.columns; i += kLanes) {
          Eigen::internal::pstoreu(out + i,
                                   function.packetOp(Load<kXStep>(x, i), Load<kYStep>(y, i)));
        }
#pragma clang loop vectorize(disable) unroll(disable)
        for (; i < block.columns; ++i) out[i] = function(x[i * kXStep], y[i * kYStep]);
      } else {
        for (; i < block.columns; ++i) out[i] = function(x[i * kXStep], y[i * kYStep]);
      }
      out += block.row_step[0];
      x += block.row_step[1];
      y += block.row_step[2];
    }
  }
};

}  // namespace tensorflow

#endif
