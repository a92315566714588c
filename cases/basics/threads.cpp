// Barriers, shuffles and votes.
#include "cases/basics/basic.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using namespace primitive;

std::string lacks_lanes(const Attributes& call, const Traits& chip) {
  return call.integer("width") > chip.wave ? "the width is more than a wave" : "";
}

/// In 32 rounds each wave is late once, and reads from every other.
Names barriers(const Traits& chip) {
  Names cases;
  for (const char* space : {"global", "shared"}) {
    cases.push_back(fmt::format("rounds=32,threads={},space={}", most_threads(chip), space));
    cases.push_back(fmt::format("rounds=300,threads={},space={}", 2 * chip.wave, space));
    cases.push_back(fmt::format("blocks=7,rounds=8,threads=97,space={}", space));
    cases.push_back(fmt::format("blocks=3,rounds=8,threads=256,space={}", space));
    cases.push_back(
        fmt::format("rounds=8,threads={},scope=wave,space={}", whole_waves(chip), space));
  }
  return cases;
}

Basic barrier() {
  return {.name = "basic_barrier",
          .cases = barriers,
          .subject = [](const Case& c) -> Basic::Subject {
            return {c.word("scope") == "wave" ? kWaveBarrier : kBarrier,
                    of_launch(c.integer("blocks"), c.integer("threads"),
                              {c.word("space") == "shared" ? kShared : kLoad})};
          },
          .lacks =
              [](const Attributes& call, const Traits& chip) {
                return lacks_shared(
                    call.word("space") == "shared" ? 4 * call.integer("threads") : 0, chip);
              },
          .fixed = {"scope"}};
}

Names shuffles(const Traits& chip) {
  Names cases;
  const Index threads = whole_waves(chip, 128);
  for (const char* kind : {"broadcast", "index", "up", "down", "xor"}) {
    for (Index width = 1; width <= chip.wave; width *= 2)
      cases.push_back(fmt::format("threads={},width={},kind={}", threads, width, kind));
    cases.push_back(fmt::format("threads={},width={},kind={}", whole_waves(chip), chip.wave, kind));
    cases.push_back(
        fmt::format("blocks=2,threads={},width={},kind={},dtype=i64", threads, chip.wave, kind));
    cases.push_back(fmt::format("threads=88,width=8,kind={}", kind));  // the last wave is partial
  }
  return cases;
}

Basic shuffle() {
  return {.name = "basic_shuffle",
          .cases = shuffles,
          .subject =
              [](const Case& c) {
                return Basic::Subject{kShuffle,
                                      of_launch(c.integer("blocks"), c.integer("threads"))};
              },
          .lacks = lacks_lanes};
}

Names votes(const Traits& chip) {
  Names cases;
  for (const char* kind : {"ballot", "any", "all"}) {
    for (Index width = 1; width <= chip.wave; width *= 2) {
      cases.push_back(fmt::format("rounds={},threads={},width={},kind={}", 3 * (width + 1),
                                  chip.wave, width, kind));
    }
    cases.push_back(
        fmt::format("rounds=12,threads={},width={},kind={}", whole_waves(chip), chip.wave, kind));
    cases.push_back(fmt::format("rounds=27,threads=88,width=8,kind={}", kind));
  }
  return cases;
}

/// Rounds take turns: one lane says yes, one lane says no, and each tosses a coin. The one lane
/// moves on, and for one round in width + 1 it is none.
void build_votes(const Case& c, Problem& problem) {
  const Index threads = c.integer("threads");
  const Index width = c.integer("width");
  const auto says_yes = [=, key = problem.key("x")](Index i) {
    const Index round = i / threads;
    const Index group = i % threads / width;
    const bool is_the_one = i % width == (round / 3 + 4 * group + width) % (width + 1);
    return round % 3 == 2 ? mix(key, i) % 2 == 0 : is_the_one == (round % 3 == 0);
  };
  problem.add_input("x", {DType::u8, {c.integer("rounds"), threads}, says_yes});
}

Basic vote() {
  return {.name = "basic_vote",
          .cases = votes,
          .subject =
              [](const Case& c) {
                return Basic::Subject{kVote, of_launch(1, c.integer("threads"), {kLoad})};
              },
          .lacks = lacks_lanes,
          .build = build_votes};
}

}  // namespace

std::vector<Basic> thread_basics() { return {barrier(), shuffle(), vote()}; }

}  // namespace kcts
