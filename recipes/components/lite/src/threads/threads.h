#ifndef TFBUILD_THREADS_THREADS_H_
#define TFBUILD_THREADS_THREADS_H_

namespace tfbuild {

// At most one for each CPU that this thread may run on.
int UsefulThreads(int wanted);

// Whether this process is a child of the one that last passed `forks`, which starts as 0.
bool HasForkedSince(int& forks);

}  // namespace tfbuild

#endif
