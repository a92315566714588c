// A user's GoogleTest program. Its gather is wrong on the architecture that WRONG_ON names, crashes
// on CRASHES_ON, declines everything on DECLINES_ON, and is not offered if OFFERS is "nothing".
#include <csignal>
#include <kcts/gtest.hpp>

extern "C" const kcts_plugin* sound_plugin();

namespace {

bool is_set(const char* variable, const std::string& value) {
  return std::getenv(variable) != nullptr && std::getenv(variable) == value;
}

kcts_status run(const kcts_call* call) {
  if (is_set("DECLINES_ON", call->target->arch)) return KCTS_UNSUPPORTED;
  kcts_target host = *call->target;
  host.kind = "cpu";  // the only one that the example takes
  kcts_call on_host = *call;
  on_host.target = &host;
  on_host.explain = [](const kcts_call*, const char*) {};
  const kcts_status status = sound_plugin()->run(&on_host);
  const DLTensor& output = call->outputs[0].tensor;
  if (status != KCTS_OK || output.shape[0] < 3 || output.shape[1] == 0) return status;
  if (is_set("WRONG_ON", call->target->arch)) static_cast<char*>(output.data)[0] ^= 1;
  if (is_set("CRASHES_ON", call->target->arch)) {
    std::fputs("last words: ]]> <b> \"\xff\x01\n", stderr);
    std::raise(SIGSEGV);
  }
  return status;
}

extern const kcts_plugin kLate;

}  // namespace

KCTS_REGISTER_TESTS(.plugin = &kLate, .targets = {"cpu", "emu:gfx942"},
                    .arguments = {"--seed", "5", "--cases=12", "--jobs", "1"});

TEST(Own, StillRuns) { EXPECT_NE(kLate.run, nullptr); }

namespace {

// It is still empty when the static objects of the line above are made.
const kcts_plugin kLate = [] {
  kcts_plugin plugin = *sound_plugin();
  plugin.run = run;
  if (is_set("OFFERS", "nothing")) plugin.offers = [](const char*) { return 0; };
  return plugin;
}();

}  // namespace
