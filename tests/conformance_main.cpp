// The suite's own kernels, as GoogleTest tests.
#include <kcts/gtest.hpp>

int main(int argc, char** argv) {
  kcts::register_tests(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
