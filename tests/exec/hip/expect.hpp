// For programs that check themselves. Each failed check prints a line, and sets the exit status.
#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>

inline int failures = 0;

inline void expect_equal(long long got, long long wanted, const char* what, int line) {
  if (got == wanted) return;
  ++failures;
  std::printf("line %d: %s is %lld, not %lld\n", line, what, got, wanted);
}

#define EXPECT(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define OK(call) EXPECT(call, hipSuccess)

struct Scene {
  const char* name;
  void (*play)();
};

/// Plays the scenes that the command line names.
inline int play(int count, char** words, std::initializer_list<Scene> scenes) {
  for (int i = 1; i < count; ++i) {
    bool is_known = false;
    for (const Scene& scene : scenes) {
      if (std::strcmp(scene.name, words[i]) == 0) scene.play(), is_known = true;
    }
    EXPECT(is_known, true);
  }
  return failures == 0 ? 0 : 9;
}
