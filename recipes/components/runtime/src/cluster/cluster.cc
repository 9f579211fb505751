// Servers for a cluster whose tasks all live in this process, as tf.test.create_local_cluster
// makes. They call each other directly. Whatever would need the network says that gRPC is left out.
#include "absl/strings/numbers.h"
#include "tensorflow/core/common_runtime/device_factory.h"
#include "tensorflow/core/common_runtime/device_mgr.h"
#include "tensorflow/core/common_runtime/process_util.h"
#include "tensorflow/core/distributed_runtime/base_rendezvous_mgr.h"
#include "tensorflow/core/distributed_runtime/local_master.h"
#include "tensorflow/core/distributed_runtime/master.h"
#include "tensorflow/core/distributed_runtime/master_session.h"
#include "tensorflow/core/distributed_runtime/rpc_collective_executor_mgr.h"
#include "tensorflow/core/distributed_runtime/server_lib.h"
#include "tensorflow/core/distributed_runtime/session_mgr.h"
#include "tensorflow/core/distributed_runtime/worker.h"
#include "tensorflow/core/distributed_runtime/worker_cache_partial.h"

namespace tensorflow {

Status LeftOut(StringPiece feature);

namespace {

Status NeedsGrpc(StringPiece what) { return LeftOut(absl::StrCat("gRPC, which ", what, " needs")); }

// The port of an address on this machine. Here it only names a task.
std::optional<int> PortOf(StringPiece address) {
  int port;
  const bool is_here =
      absl::ConsumePrefix(&address, "localhost:") || absl::ConsumePrefix(&address, "127.0.0.1:");
  return is_here && absl::SimpleAtoi(address, &port) ? std::optional(port) : std::nullopt;
}

class TaskWorker : public Worker {
 public:
  using Worker::Worker;

  RendezvousMgrInterface& rendezvous() const { return *env_->rendezvous_mgr; }

  void RecvBufAsync(CallOptions*, const RecvBufRequest*, RecvBufResponse*,
                    StatusCallback done) override {
    done(NeedsGrpc("a collective operator between tasks"));
  }
};

// Stands for a task that is not in this process. A session first asks each task for its status.
class AbsentWorker : public TaskWorker {
 public:
  using TaskWorker::TaskWorker;

  void GetStatusAsync(CallOptions*, const GetStatusRequest*, GetStatusResponse*, bool,
                      StatusCallback done) override {
    done(NeedsGrpc("a task in another process"));
  }
};

// Like upstream's servers, the workers last as long as the process.
mutex workers_mutex(LINKER_INITIALIZED);
auto& workers_by_port = *new std::map<int, TaskWorker*>;

class TaskCache : public WorkerCachePartial {
 public:
  TaskCache(const WorkerCacheFactoryOptions& options, int own_port, WorkerEnv* env) : absent_(env) {
    for (const JobDef& job : options.cluster_def.job()) {
      for (const auto& [task, address] : job.tasks()) {
        const bool is_own = job.name() == options.job_name && task == options.task_index;
        ports_[absl::StrCat("/job:", job.name(), "/replica:0/task:", task)] =
            is_own ? own_port : PortOf(address).value_or(0);
      }
    }
  }

  void ListWorkers(std::vector<string>* names) const override {
    for (const auto& [name, port] : ports_) names->push_back(name);
  }

  void ListWorkersInJob(const string& job, std::vector<string>* names) const override {
    for (const auto& [name, port] : ports_) {
      if (absl::StartsWith(name, absl::StrCat("/job:", job, "/"))) names->push_back(name);
    }
  }

  WorkerInterface* GetOrCreateWorker(const string& name) override {
    string task;  // The name may be a device's.
    DeviceNameUtils::ParsedName parsed;
    if (!DeviceNameUtils::ParseFullName(name, &parsed) ||
        !DeviceNameUtils::GetTaskName(parsed, &task) || !ports_.count(task)) {
      return nullptr;
    }
    mutex_lock lock(workers_mutex);
    const auto found = workers_by_port.find(ports_.at(task));
    return found == workers_by_port.end() ? &absent_ : found->second;
  }

  void ReleaseWorker(const string&, WorkerInterface*) override {}

  Status GetEagerClientCache(std::unique_ptr<eager::EagerClientCache>*) override {
    return NeedsGrpc("eager execution on a cluster");
  }

  Status GetCoordinationClientCache(std::unique_ptr<CoordinationClientCache>*) override {
    return NeedsGrpc("the coordination service");
  }

 private:
  std::map<string, int> ports_;
  AbsentWorker absent_;
};

// Takes a tensor straight from the rendezvous of the task that sent it.
class TaskRendezvous : public BaseRemoteRendezvous {
 public:
  using BaseRemoteRendezvous::BaseRemoteRendezvous;

 private:
  // Ends with the tensor or with an abort, whichever comes first.
  struct Call : BaseRecvTensorCall, std::enable_shared_from_this<Call> {
    void Start(std::function<void()>) override {}
    Status status() const override { return OkStatus(); }

    void StartAbort(const Status& status) override {
      // On another thread, since the caller holds the lock that ending takes.
      SchedClosure([call = shared_from_this(), status] { call->End(status, {}, false); });
    }

    void End(const Status& status, const Tensor& tensor, bool is_dead) {
      if (!has_ended.exchange(true)) done(status, tensor, is_dead);
    }

    std::atomic<bool> has_ended = false;
    std::function<void(const Status&, const Tensor&, bool)> done;
  };

  void RecvFromRemoteAsync(const ParsedKey& key, const Args& args, DoneCallback done) override {
    auto* sender = static_cast<TaskWorker*>(
        session()->GetSharedWorkerCache()->GetOrCreateWorker(string(key.src_device)));
    if (!sender) {
      return done(errors::Internal("No worker has ", key.src_device), {}, args, {}, false);
    }
    const auto call = std::make_shared<Call>();
    Ref();
    call->done = [=, call = call.get()](const Status& status, const Tensor& tensor, bool is_dead) {
      DeregisterCall(call, args);
      done(status, {}, args, tensor, is_dead);
      Unref();
    };
    const int64_t step = step_id_;  // An abort may end this rendezvous from here on.
    RegisterCall(call.get(), args);
    sender->rendezvous().RecvLocalAsync(
        step, key,
        [call](const Status& status, const Args&, const Args&, const Tensor& tensor, bool is_dead) {
          call->End(status, tensor, is_dead);
        });
  }
};

class TaskRendezvousMgr : public BaseRendezvousMgr {
 public:
  using BaseRendezvousMgr::BaseRendezvousMgr;

 private:
  core::RefCountPtr<BaseRemoteRendezvous> Create(int64_t step, const WorkerEnv* env) override {
    return core::RefCountPtr<BaseRemoteRendezvous>(new TaskRendezvous(env, step));
  }
};

class TaskServer : public ServerInterface {
 public:
  Status Init(const ServerDef& server, int port) {
    const string task = SessionMgr::WorkerNameFromServerDef(server);
    SessionOptions options;
    options.config = server.default_session_config();
    std::vector<std::unique_ptr<Device>> devices;
    TF_RETURN_IF_ERROR(DeviceFactory::AddDevices(options, task, &devices));
    mutex_lock lock(workers_mutex);
    // A free port is one past the real ones.
    port_ = port ? port : (1 << 16) + workers_by_port.size();
    if (workers_by_port.count(port_)) return errors::AlreadyExists("A server has port ", port_);

    const auto make_cache = [port = port_, env = worker_](const auto& cluster, auto** cache) {
      *cache = new TaskCache(WorkerCacheFactoryOptions(cluster), port, env);
      return OkStatus();
    };
    TF_RETURN_IF_ERROR(make_cache(server, &master_->worker_cache));
    worker_->env = master_->env = Env::Default();
    worker_->device_mgr = new DynamicDeviceMgr(std::move(devices));
    worker_->rendezvous_mgr = new TaskRendezvousMgr(worker_);
    worker_->compute_pool = ComputePool(options);
    worker_->collective_executor_mgr = CreateProdRpcCollectiveExecutorMgr(
        options.config, worker_->device_mgr, nullptr, master_->worker_cache, task);
    worker_->session_mgr =
        new SessionMgr(worker_, task, std::unique_ptr<WorkerCacheInterface>(master_->worker_cache),
                       make_cache, nullptr);
    master_->ops = OpRegistry::Global();
    master_->local_devices = worker_->device_mgr->ListDevices();
    master_->collective_executor_mgr = worker_->collective_executor_mgr.get();
    master_->worker_cache_factory = make_cache;
    master_->master_session_factory = [defaults = options.config](SessionOptions options,
                                                                  auto... rest) {
      options.config.MergeFrom(defaults);
      // An empty one turns off the default service, which watches other processes.
      options.config.mutable_experimental()->mutable_coordination_config();
      return new MasterSession(options, std::move(rest)..., CreateNoOpStatsPublisher);
    };
    workers_by_port[port_] = new TaskWorker(worker_);
    LocalMaster::Register(target(), new Master(master_, 0),
                          options.config.operation_timeout_in_ms());
    return OkStatus();
  }

  Status Start() override {
    LOG_FIRST_N(WARNING, 1) << "Only this process can reach " << target() << ". "
                            << NeedsGrpc("a network port").message();
    return OkStatus();
  }

  Status Stop() override { return errors::Unimplemented("A server lasts as long as its process."); }
  Status Join() override { return NeedsGrpc("serving other processes"); }
  const string target() const override { return absl::StrCat("grpc://localhost:", port_); }
  WorkerEnv* worker_env() override { return worker_; }
  MasterEnv* master_env() override { return master_; }

  Status UpdateServerDef(const ServerDef&) override { return NoEager(); }
  Status AddMasterEagerContextToEagerService(uint64, EagerContext*) override { return NoEager(); }
  Status SetCoordinationServiceAgentInstance(tsl::CoordinationServiceAgent*) override {
    return NoEager();
  }
  Status StopCoordinationService() override { return OkStatus(); }

 private:
  static Status NoEager() { return NeedsGrpc("eager execution on a cluster"); }

  int port_;
  WorkerEnv* const worker_ = new WorkerEnv;
  MasterEnv* const master_ = new MasterEnv;
};

class TaskServers : public ServerFactory {
  bool AcceptsOptions(const ServerDef& server) override { return server.protocol() == "grpc"; }

  Status NewServer(const ServerDef& server, const Options&,
                   std::unique_ptr<ServerInterface>* out) override {
    std::optional<int> port;
    for (const JobDef& job : server.cluster().job()) {
      for (const auto& [task, address] : job.tasks()) {
        if (!PortOf(address)) return NeedsGrpc(absl::StrCat("a cluster with a task at ", address));
        if (job.name() == server.job_name() && task == server.task_index()) port = PortOf(address);
      }
    }
    if (!port) {
      return errors::InvalidArgument("The cluster has no task ", server.task_index(),
                                     " in the job ", server.job_name());
    }
    auto made = std::make_unique<TaskServer>();
    TF_RETURN_IF_ERROR(made->Init(server, *port));
    *out = std::move(made);
    return OkStatus();
  }
};

const bool registered = (ServerFactory::Register("GRPC_SERVER", new TaskServers), true);

}  // namespace
}  // namespace tensorflow
