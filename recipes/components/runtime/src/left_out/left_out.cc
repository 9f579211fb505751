// Takes the places of the parts that this build leaves out, so that using one says what to do.
#include "tensorflow/cc/framework/gradients.h"
#include "tensorflow/cc/ops/while_loop.h"
#include "tensorflow/compiler/jit/defs.h"
#include "tensorflow/compiler/xla/stream_executor/stream.h"
#include "tensorflow/core/common_runtime/function.h"

namespace tensorflow {

Status LeftOut(StringPiece feature) {
  return errors::Unimplemented(
      "This build of TensorFlow leaves out ", feature,
      ". To get it, install PyPI's tensorflow, or build upstream's source with "
      "`tfbuild wheel --tf 2.14.1`.");
}

Status RegisterPluggableDevicePlugin(void*) { return LeftOut("pluggable devices"); }

Status AddSymbolicGradients(const Scope&, const std::vector<Output>&, const std::vector<Output>&,
                            const std::vector<Output>&, std::vector<Output>*) {
  return LeftOut("the C API's gradients");
}

Status AddSymbolicGradients(const Scope& scope, const std::vector<Output>& outputs,
                            const std::vector<Output>& inputs, std::vector<Output>* gradients) {
  return AddSymbolicGradients(scope, outputs, inputs, {}, gradients);
}

Status ops::BuildWhileLoop(const Scope&, const std::vector<Output>&, const CondGraphBuilderFn&,
                           const BodyGraphBuilderFn&, const string&, OutputList*, bool, Output*) {
  return LeftOut("the C API's loops");
}

namespace {

// XLA hooks in here. Without a hook, a function that must be compiled would simply be run.
class NoXla : public CustomKernelCreator {
  bool CanCreateKernel(const FunctionLibraryRuntime&,
                       const std::shared_ptr<const NodeProperties>& node) const override {
    bool must_compile = false;
    return TryGetNodeAttr(node->node_def, kXlaMustCompileAttr, &must_compile) && must_compile;
  }

  Status CreateKernel(FunctionLibraryRuntime*, const std::shared_ptr<const NodeProperties>&,
                      std::unique_ptr<OpKernel>*) const override {
    return LeftOut("XLA, which jit_compile=True asks for");
  }
};

const bool registered = (RegisterDefaultCustomKernelCreator(new NoXla), true);

}  // namespace
}  // namespace tensorflow

// The list kernels mention these, for a GPU's stream. Without a GPU there is none to call.
namespace stream_executor {

Stream& Stream::ThenMemZero(DeviceMemoryBase*, uint64_t) { std::abort(); }

Stream& Stream::ThenMemcpy(DeviceMemoryBase*, const DeviceMemoryBase&, uint64_t) { std::abort(); }

}  // namespace stream_executor
