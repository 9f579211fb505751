// The little that the Flex delegate asks of an EagerContext. The real one brings in placement,
// collectives and tensor handles, none of which the delegate uses.
#ifndef TFBUILD_EAGER_CONTEXT_H_
#define TFBUILD_EAGER_CONTEXT_H_

#include <functional>
#include <memory>

#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/common_runtime/process_function_library_runtime.h"
#include "tensorflow/core/common_runtime/rendezvous_mgr.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/public/session_options.h"
#include "tensorflow/core/public/version.h"

namespace tensorflow {

enum ContextDevicePlacementPolicy { DEVICE_PLACEMENT_SILENT };

class EagerContext : public core::RefCounted {
 public:
  EagerContext(const SessionOptions& options, ContextDevicePlacementPolicy, bool /*async*/,
               DeviceMgr* devices, bool /*owned*/, core::RefCountPtr<Rendezvous>, void* /*cluster*/)
      : devices_(devices),
        runtime_(devices, options.env, &options.config, TF_GRAPH_DEF_VERSION, &functions_, {},
                 nullptr, nullptr, nullptr, Rendezvous::Factory(NewRendezvous)) {}

  DeviceMgr* local_device_mgr() const { return devices_.get(); }
  Device* HostCPU() const { return devices_->HostCPU(); }
  ProcessFunctionLibraryRuntime* pflr() { return &runtime_; }
  ScopedStepContainer* StepContainer() { return &step_; }
  std::function<void(std::function<void()>)>* runner() { return &runner_; }
  Status AddFunctionDef(const FunctionDef& function) { return functions_.AddFunctionDef(function); }

 private:
  static Status NewRendezvous(int64_t, const DeviceMgr* devices, core::RefCountPtr<Rendezvous>* made) {
    made->reset(new IntraProcessRendezvous(devices));
    return OkStatus();
  }

  std::unique_ptr<DeviceMgr> devices_;
  FunctionLibraryDefinition functions_{OpRegistry::Global(), FunctionDefLibrary()};
  ProcessFunctionLibraryRuntime runtime_;
  ScopedStepContainer step_{0, [this](const string& name) {
                              HostCPU()->resource_manager()->Cleanup(name).IgnoreError();
                            }};
  // The delegate asks for operators to run on the caller's thread.
  std::function<void(std::function<void()>)> runner_ = [](std::function<void()> work) { work(); };
};

}  // namespace tensorflow

#endif
