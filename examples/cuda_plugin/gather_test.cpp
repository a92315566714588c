// Adds a test for each op that gather.cu offers, on each target. `main` is GoogleTest's own.
#include <kcts/gtest.hpp>

KCTS_REGISTER_TESTS(.plugin = kcts_plugin_entry(), .targets = {"emu:gfx942", "emu:sm_90"});
