// The threads that one operator may use.
#ifndef TFBUILD_WORKERS_H_
#define TFBUILD_WORKERS_H_

#include <algorithm>
#include <cstddef>
#include <functional>

namespace tfbuild {

using Index = std::ptrdiff_t;

struct Workers {
  int count;
  // Calls job(i) for each i below `jobs`, and waits for them.
  std::function<void(int jobs, const std::function<void(int)>& job)> run;

  // Several jobs for each thread, since other operators run on the same cores. A job has to take
  // longer than waking a thread does.
  Index JobsFor(Index cycles) const {
    return std::clamp<Index>(cycles >> 17, 1, count > 1 ? 4 * count : 1);
  }

  // Calls work(job, first, end) on even shares of the items.
  void Share(Index items, Index jobs, const std::function<void(int, Index, Index)>& work) const {
    jobs = std::min(jobs, items);
    run(jobs, [&](int job) { work(job, items * job / jobs, items * (job + 1) / jobs); });
  }
};

}  // namespace tfbuild

#endif
