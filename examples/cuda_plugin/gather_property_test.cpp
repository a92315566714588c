// RC_PARAMS="seed=7 max_success=1000" chooses the cases, and how many there are.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <kcts/rapidcheck.hpp>

RC_GTEST_PROP(Gather, ConformsOnAnMi300, ()) {
  const kcts_plugin* gather = kcts_plugin_entry();
  const char* op = "group_index_select";
  const std::string text = *kcts::cases(op, gather->constraints(op), "emu:gfx942");
  kcts::assert_conforms(text, gather->run, "emu:gfx942");
}
