// What Debian 13's prebuilt ruy calls, and the libraries of 32-bit Debian 11 lack.
#include <time.h>

#include <cstdint>
#include <new>

#if _GLIBCXX_RELEASE < 11
namespace std {
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
}
#endif

#if defined(__arm__) && !__GLIBC_PREREQ(2, 34)
// Its time has 64 bits. ruy only measures short spans with it, so the year 2038 does not matter.
struct WideTime {
  std::int64_t seconds, nanoseconds;
};

extern "C" int __clock_gettime64(clockid_t clock, WideTime* wide) {
  timespec narrow = {};
  const int status = clock_gettime(clock, &narrow);
  *wide = {narrow.tv_sec, narrow.tv_nsec};
  return status;
}
#endif
