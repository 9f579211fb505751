#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "pthreadpool.h"
#include "tfbuild_vendor/src/tests/checks.h"

namespace tfbuild {
namespace {

void EachTaskRunsOnce(pthreadpool_t pool) {
  WithSeeds(3000, [&] {
    std::vector<int> runs(Pick({0, 1, 2, 3, 17, 1000}));
    const auto task = [](void* runs, size_t index) { static_cast<int*>(runs)[index]++; };
    pthreadpool_parallelize_1d(pool, task, runs.data(), runs.size(), 0);
    CHECK(size_t(std::count(runs.begin(), runs.end(), 1)) == runs.size());
    if (seed % 100 == 0) usleep(1000);  // The workers fall asleep.
  });
}

}  // namespace
}  // namespace tfbuild

int main() {
  using namespace tfbuild;
  const pthreadpool_t pool = pthreadpool_create(4), unused = pthreadpool_create(2);
  EachTaskRunsOnce(pool);
  const pid_t child = fork();
  if (!child) {
    alarm(60);
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    CHECK(!sched_setaffinity(0, sizeof(one), &one));
    EachTaskRunsOnce(pool);
  }
  pthreadpool_destroy(pool);
  pthreadpool_destroy(unused);
  if (!child) _exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
