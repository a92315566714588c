// The suite's own kernels, as GoogleTest tests.
#include <kcts/gtest.hpp>

int main(int argc, char** argv) {
  // What follows `--` goes to kcts.
  char** end = argv + argc;
  char** own_end = std::find(argv, end, std::string("--"));
  kcts::register_tests(argc, argv, {.arguments = {std::min(own_end + 1, end), end}});
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
