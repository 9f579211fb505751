// The profiler's module, for this process alone. Upstream's also has a gRPC client and server.
#include "pybind11/pybind11.h"
#include "tensorflow/python/lib/core/pybind11_status.h"
#include "tensorflow/tsl/platform/host_info.h"
#include "tensorflow/tsl/profiler/lib/profiler_session.h"
#include "tensorflow/tsl/profiler/rpc/client/save_profile.h"

namespace {

class LocalProfiler {
 public:
  void Start(const std::string& folder, const pybind11::dict& given) {
    auto options = tsl::ProfilerSession::DefaultOptions();
    if (given.contains("host_tracer_level")) {
      options.set_host_tracer_level(given["host_tracer_level"].cast<int>());
    }
    folder_ = folder;
    session_ = tsl::ProfilerSession::Create(options);
    tensorflow::MaybeRaiseRegisteredFromStatus(session_->Status());
  }

  void ExportToTensorBoard() {
    const auto session = std::move(session_);
    if (!session || folder_.empty()) return;
    tensorflow::profiler::XSpace events;
    tensorflow::MaybeRaiseRegisteredFromStatus(session->CollectData(&events));
    tensorflow::MaybeRaiseRegisteredFromStatus(tsl::profiler::SaveXSpace(
        tsl::profiler::GetTensorBoardProfilePluginDir(folder_),
        tsl::profiler::GetCurrentTimeStampAsString(), tsl::port::Hostname(), events));
  }

  pybind11::bytes Stop() {
    tensorflow::profiler::XSpace events;
    if (const auto session = std::move(session_)) {
      tensorflow::MaybeRaiseRegisteredFromStatus(session->CollectData(&events));
    }
    return events.SerializeAsString();
  }

 private:
  std::string folder_;
  std::unique_ptr<tsl::ProfilerSession> session_;
};

}  // namespace

PYBIND11_MODULE(_pywrap_profiler, module) {
  pybind11::class_<LocalProfiler>(module, "ProfilerSession")
      .def(pybind11::init<>())
      .def("start", &LocalProfiler::Start)
      .def("stop", &LocalProfiler::Stop)
      .def("export_to_tb", &LocalProfiler::ExportToTensorBoard);
}
