// Runs oneDNN's parallel regions. Upstream hands each to the pool and sleeps, which costs two
// wake-ups. Here the caller works too, and takes the jobs of any thread that is slow to start.
#include <atomic>
#include <functional>
#include <memory>

#include "tensorflow/tsl/platform/blocking_counter.h"
#include "third_party/eigen3/unsupported/Eigen/CXX11/ThreadPool"

namespace tfbuild {
namespace {

constexpr int kSpins = 2000;  // Some tens of microseconds, about the cost of a sleep.

thread_local bool in_job = false;

// It outlives the call, since a helper may start after the last job has ended.
struct Jobs {
  Jobs(int count, const std::function<void(int, int)>& job)
      : count(count), job(job), unfinished(count) {}

  void Work() {
    in_job = true;
    for (int i = next++; i < count; i = next++) {
      job(i, count);
      ++finished;
      unfinished.DecrementCount();
    }
    in_job = false;
  }

  const int count;
  const std::function<void(int, int)>& job;
  std::atomic<int> next = 0, finished = 0;
  tsl::BlockingCounter unfinished;
};

}  // namespace

bool IsInJob() { return in_job; }

void ShareJobs(Eigen::ThreadPoolInterface* pool, int threads, int count,
               const std::function<void(int, int)>& job) {
  const auto jobs = std::make_shared<Jobs>(count, job);
  for (int i = 1; i < std::min(threads, count); ++i) pool->Schedule([jobs] { jobs->Work(); });
  jobs->Work();
  for (int i = 0; i < kSpins && jobs->finished < count; ++i) __builtin_ia32_pause();
  jobs->unfinished.Wait();
}

}  // namespace tfbuild
