#include "tfbuild_vendor/src/threads/threads.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <utility>

namespace tfbuild {
namespace {

int forks_so_far = 0;
[[maybe_unused]] const int kWatching = pthread_atfork(nullptr, nullptr, [] { forks_so_far++; });

}  // namespace

int UsefulThreads(int wanted) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus)) return wanted;
  return std::min(wanted, CPU_COUNT(&cpus));
}

bool HasForkedSince(int& forks) { return std::exchange(forks, forks_so_far) != forks_so_far; }

}  // namespace tfbuild
