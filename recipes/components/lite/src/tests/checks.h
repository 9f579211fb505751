#ifndef TFBUILD_TESTS_CHECKS_H_
#define TFBUILD_TESTS_CHECKS_H_

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define CHECK(condition) ((condition) ? void() : tfbuild::Fail(__FILE__, __LINE__, #condition))

namespace tfbuild {

inline unsigned seed;
inline std::mt19937 engine;

inline void Fail(const char* file, int line, const char* what) {
  std::fprintf(stderr, "%s:%d: with seed %u, not %s\n", file, line, seed, what);
  std::abort();
}

template <typename Test>
void WithSeeds(unsigned count, Test test) {
  for (seed = 0; seed < count; seed++) engine.seed(seed), test();
}

inline int Between(int least, int most) { return least + engine() % (most - least + 1); }

inline int Pick(std::initializer_list<int> choices) {
  return choices.begin()[engine() % choices.size()];
}

inline std::vector<float> Noise(size_t count) {
  std::vector<float> numbers(count);
  for (float& number : numbers) number = Between(-1000, 1000) / 1000.f;
  return numbers;
}

template <typename T, typename U>
bool AreClose(const std::vector<T>& found, const std::vector<U>& right, double within) {
  for (size_t i = 0; i < right.size() && i < found.size(); i++) {
    if (!(std::abs(double(found[i]) - right[i]) <= within)) return false;
  }
  return found.size() == right.size();
}

}  // namespace tfbuild

#endif
