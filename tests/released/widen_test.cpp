// A GoogleTest program as the first release's manual has it.
#include <kcts/gtest.hpp>

int main(int argc, char** argv) {
  kcts::register_tests(argc, argv, {.plugin = kcts_plugin_entry(), .targets = {"cpu"}});
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
