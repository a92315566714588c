// Copies, stores, launches, loads and shared memory.
#include "cases/basics/basic.hpp"

namespace kcts {
namespace {

using namespace primitive;

constexpr std::array<Index, 5> kWidths = {4, 1, 2, 8, 16};
constexpr Index kStaticBytes = 48 << 10;

void add_bytes(Problem& problem, const Shape& shape) {
  problem.add_input("x", filled("bits", DType::u8, shape, problem.key("x"), DType::u8));
}

Basic copy() {
  return {.name = "basic_copy",
          .cases = [](const Traits&) { return Names{"bytes=1", "bytes=4099", "bytes=1048573"}; },
          .subject = [](const Case&) { return Basic::Subject{kCopy, {}}; },
          .build =
              [](const Case& c, Problem& problem) {
                const Bits poison = problem.seed() % 2 == 0 ? 0xFF : 0x76;
                add_bytes(problem, {c.integer("bytes")});
                problem.add_input("poison", {DType::u8, {}, [=](Index) { return poison; }});
              }};
}

/// Enough of them to meet a fault that comes once in 30,000.
Names accesses(const Traits& chip) {
  Names cases;
  for (const Index threads : {Index{1}, Index{97}, Index{256}, most_threads(chip)}) {
    for (const Index width : kWidths)
      cases.push_back(fmt::format("count=32771,threads={},width={}", threads, width));
  }
  return cases;
}

/// One thread needs no index, so these tell a bad store from a bad index.
Basic store() {
  return {.name = "basic_store", .cases = accesses, .subject = [](const Case& c) -> Basic::Subject {
            if (c.integer("threads") == 1) return {kStore, {kCopy}};
            return {kParallelStore, {kCopy, kStore, kArguments, kThreadIndices}};
          }};
}

Basic arguments() {
  return {.name = "basic_arguments",
          .cases = [](const Traits&) { return Names{"bytes=32", "bytes=2048"}; },
          .subject = [](const Case&) { return Basic::Subject{kArguments, {kCopy, kStore}}; }};
}

std::array<Index, 3> sizes_of(const Attributes& launch, const std::string& of) {
  return {launch.integer(of + "_x"), launch.integer(of + "_y"), launch.integer(of + "_z")};
}

Index count_in(const Attributes& launch, const std::string& of) {
  const std::array<Index, 3> sizes = sizes_of(launch, of);
  return sizes[0] * sizes[1] * sizes[2];
}

Names launches(const Traits& chip) {
  Names cases = {"block_x=1", "block_x=5,block_y=3,block_z=7", "block_x=16,block_y=8,block_z=8",
                 "grid_x=5,grid_y=3,grid_z=7"};
  for (size_t axis = 0; axis < 3; ++axis) {
    cases.push_back(fmt::format("block_{}={}", "xyz"[axis],
                                std::min(chip.max_block.at(axis), chip.max_block_threads)));
    // Past 16 bits, where the chip allows it.
    cases.push_back(
        fmt::format("grid_{}={}", "xyz"[axis], std::min<Index>(chip.max_grid.at(axis), 65539)));
  }
  return joined(cases, {"grid_x=3,grid_y=5,grid_z=2,block_x=7,block_y=2,block_z=9",
                        fmt::format("grid_x=67,block_x={}", most_threads(chip))});
}

Basic launch() {
  return {.name = "basic_launch",
          .cases = launches,
          .subject = [](const Case& c) -> Basic::Subject {
            const Names alone = {kCopy, kStore, kArguments};
            if (count_in(c, "grid") == 1) return {kThreadIndices, alone};
            if (count_in(c, "block") == 1) return {kBlockIndices, alone};
            return {kLaunch, of_launch(1, 2)};
          },
          .lacks = [](const Attributes& call, const Traits& chip) -> std::string {
            const bool fits =
                std::ranges::equal(sizes_of(call, "grid"), chip.max_grid, std::less_equal()) &&
                std::ranges::equal(sizes_of(call, "block"), chip.max_block, std::less_equal()) &&
                count_in(call, "block") <= chip.max_block_threads;
            return fits ? "" : "the launch is past this chip's limits";
          }};
}

Basic load() {
  return {
      .name = "basic_load",
      .cases = accesses,
      .subject =
          [](const Case& c) { return Basic::Subject{kLoad, of_launch(1, c.integer("threads"))}; },
      .build =
          [](const Case& c, Problem& problem) {
            add_bytes(problem, {c.integer("count"), c.integer("width")});
          }};
}

Names shared_accesses(const Traits& chip) {
  Names cases;
  for (const Index width : kWidths) {
    const Index all = chip.shared_bytes / width;
    // One thread shows any two addresses that are one place.
    cases.push_back(fmt::format("count={},width={}", all, width));
    cases.push_back(fmt::format("count={},threads={},width={}", all, most_threads(chip), width));
    cases.push_back(fmt::format("blocks=5,count={},threads=97,width={}", 1024 / width, width));
    cases.push_back(
        fmt::format("count={},threads=128,width={},static=true", kStaticBytes / width, width));
  }
  return cases;
}

Basic shared() {
  return {.name = "basic_shared",
          .cases = shared_accesses,
          .subject =
              [](const Case& c) {
                return Basic::Subject{kShared,
                                      of_launch(c.integer("blocks"), c.integer("threads"))};
              },
          .lacks =
              [](const Attributes& call, const Traits& chip) {
                const Index dynamic = call.integer("count") * call.integer("width");
                return lacks_shared(call.flag("static") ? kStaticBytes : dynamic, chip);
              }};
}

}  // namespace

std::vector<Basic> memory_basics() {
  return {copy(), store(), arguments(), launch(), load(), shared()};
}

}  // namespace kcts
