// Barriers, shuffles and votes.
#include "reference/basics/basics.hpp"

namespace kcts {
namespace {

Attribute lanes_attribute() {
  return Attribute::choice("width", {"1", "2", "4", "8", "16", "32", "64"}, "the lanes in a group");
}

Attribute rounds_attribute() { return Attribute::integer("rounds", "1", "of the kernel's loop"); }

Index lanes_of(const Call& call) {
  const Index width = call.attributes.integer("width");
  require(threads_of(call) % width == 0, "threads must be a multiple of the width, {}", width);
  return width;
}

/// In each round, one run of 32 threads takes long over its words, so the others must wait for it.
uint32_t word_at_barrier(Index i, Index threads, Index rounds) {
  const bool is_late = i % threads / 32 == i / threads % rounds % ceil_div(threads, 32);
  uint32_t word = marker(i);
  for (int step = 0; is_late && step < 256; ++step) word = marker(word);
  return word;
}

Answers barrier_reference(const Call& call) {
  const Index threads = threads_of(call);
  const Index rounds = count_of(call, "rounds", 1024);
  const bool is_wave = call.attributes.word("scope") == "wave";
  require(!is_wave || threads % 32 == 0, "with scope=wave, threads must be a multiple of 32");
  const auto element = [=](Index i) {
    const Index thread = i % threads;
    const Index round = i / threads % rounds;
    const Index writer = is_wave ? thread - thread % 32 + (thread + 1 + round) % 32
                                 : (thread + 32 * (round + 1) + 1) % threads;
    return word_at_barrier(i - thread + writer, threads, rounds);
  };
  return {{"y", {DType::i32, {count_of(call, "blocks", 1024), rounds, threads}, element}}};
}

const Registration<Op> barrier(
    {{.name = "basic_barrier",
      .summary = "In each round, a thread writes a word, waits, and reads another thread's.",
      .inputs = {},
      .outputs = {{"y", "[blocks, rounds, threads]", DType::i32, "the words that were read"}},
      .attributes = {blocks_attribute(), rounds_attribute(), threads_attribute(),
                     Attribute::choice("scope", {"block", "wave"}, "the threads that wait"),
                     Attribute::choice("space", {"global", "shared"}, "where the words are")}},
     barrier_reference},
    Listed::no);

Index source_lane(const std::string& kind, Index lane, Index operand, Index width) {
  if (kind == "broadcast") return operand;
  if (kind == "index") return (lane + operand) % width;
  if (kind == "up") return lane >= operand ? lane - operand : lane;
  if (kind == "down") return lane + operand < width ? lane + operand : lane;
  return lane ^ operand;
}

Answers shuffle_reference(const Call& call) {
  const Index width = lanes_of(call);
  const DType dtype = call.attributes.dtype("dtype");
  const auto element = [=, kind = call.attributes.word("kind")](Index i) {
    const Index thread = i / width;
    const Index lane = thread % width;
    const Index source = thread - lane + source_lane(kind, lane, i % width, width);
    return marker(2 * source) | (dtype == DType::i64 ? Bits{marker(2 * source + 1)} << 32 : 0);
  };
  return {{"y", {dtype, {count_of(call, "blocks", 1024), threads_of(call), width}, element}}};
}

const Registration<Op> shuffle(
    {{.name = "basic_shuffle",
      .summary = "Each thread shuffles a hash of its number, with every operand below the width.",
      .inputs = {},
      .outputs = {{"y", "[blocks, threads, width]", "dtype", "what it got for each operand"}},
      .attributes = {blocks_attribute(), threads_attribute(), lanes_attribute(),
                     Attribute::choice("kind", {"broadcast", "index", "up", "down", "xor"},
                                       "the shuffle; index names the lane's own plus the operand"),
                     Attribute::dtype("dtype", {DType::i32, DType::i64}, "of the values")}},
     shuffle_reference},
    Listed::no);

Answers vote_reference(const Call& call) {
  const Index width = lanes_of(call);
  count_of(call, "rounds");
  const auto element = [=, x = call.input("x"), kind = call.attributes.word("kind")](Index i) {
    Bits ballot = 0;
    for (Index lane = 0; lane < width; ++lane)
      ballot |= Bits{x.bits(i - i % width + lane) != 0 ? 1U : 0U} << lane;
    if (kind == "ballot") return ballot;
    return Bits{(kind == "any" ? ballot != 0 : std::popcount(ballot) == width) ? 1U : 0U};
  };
  return {{"y", {DType::i64, call.input("x").shape(), element}}};
}

const Registration<Op> vote(
    {{.name = "basic_vote",
      .summary = "Each group of lanes votes, with a mask of its own.",
      .inputs = {{"x", "[rounds, threads]", DType::u8, "not 0 for yes"}},
      .outputs = {{"y", "[rounds, threads]", DType::i64, "0 or 1, or a bit for each in the group"}},
      .attributes = {rounds_attribute(), threads_attribute(), lanes_attribute(),
                     Attribute::choice("kind", {"ballot", "any", "all"}, "the vote")}},
     vote_reference},
    Listed::no);

}  // namespace
}  // namespace kcts
