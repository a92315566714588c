#include "cases/basics/basic.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

const std::vector<Basic>& all_basics() {
  static const std::vector<Basic> all =
      joined(joined(memory_basics(), thread_basics()), arithmetic_basics());
  return all;
}

[[maybe_unused]] const bool kAreRegistered = [] {
  for (const Basic& basic : all_basics())
    registry<Family>().add({basic.name, {}, basic.data, basic.build}, Listed::no);
  return true;
}();

/// For an example, where no chip is known.
Traits modest_chip() {
  return {.wave = 32,
          .fp8 = "ocp",
          .vendor = "nvidia",
          .shared_bytes = 1 << 16,
          .max_block_threads = 64,
          .max_block = {64, 64, 64},
          .max_grid = {64, 64, 64}};
}

}  // namespace

const Basic* find_basic(const std::string& op) {
  const auto found = std::ranges::find(all_basics(), op, &Basic::name);
  return found == all_basics().end() ? nullptr : &*found;
}

const Names& basic_ops() {
  static const Names ops = [] {
    Names names;
    for (const Basic& basic : all_basics()) names.push_back(basic.name);
    return names;
  }();
  return ops;
}

bool is_basic(const std::string& op) { return find_basic(op) != nullptr; }

CaseSpace basic_space(const std::string& op) {
  const Fields& of_family = family_fields(op);
  std::vector<Attribute> fields(of_family.begin(), of_family.end());
  // The kernels take dense tensors of one type.
  std::erase_if(fields, [](const Attribute& field) {
    return field.name == "retyped" || field.name == "spaced" || field.name == "spacing";
  });
  for (Attribute& field : fields)
    field.is_opt_in = std::ranges::count(find_basic(op)->fixed, field.name) > 0;
  const auto draw = [op](uint64_t seed, Index index, const Wish& wish) {
    const std::vector<Case> cases =
        basic_cases(op, wish.traits.wave == 0 ? modest_chip() : wish.traits, seed);
    require(!cases.empty(), "this chip has nothing that {} tests", op);
    return cases[index % cases.size()];
  };
  return {.name = op,
          .fields = fields,
          .size_count = static_cast<size_t>(std::ranges::count(
              find_op(op).attributes, Attribute::Type::integer, &Attribute::type)),
          .draw = draw,
          .measure = [](const Case& c) { return size_of(Problem(c)); },
          .edges = {},
          .large = [](const std::string&) { return LargeCases(); }};
}

std::vector<Case> basic_cases(const std::string& op, const Traits& chip, uint64_t seed) {
  std::vector<Case> cases;
  if (chip.max_block_threads == 0) return cases;  // no chip is known
  for (const std::string& fields : find_basic(op)->cases(chip)) {
    Case c =
        Case::parse(fmt::format("{}:v1:{},seed={}", op, fields, stream_key(seed, fields) % 100));
    if (lacking_for(op, c, chip).empty()) cases.push_back(std::move(c));
  }
  return cases;
}

std::string lacking_for(const std::string& op, const Attributes& attributes, const Traits& chip) {
  const Basic* basic = find_basic(op);
  if (basic == nullptr) return "";
  const auto exceeds = [&](const std::string& name, Index most) {
    return attributes.all().contains(name) && attributes.integer(name) > most;
  };
  if (exceeds("threads", most_threads(chip))) return "a block cannot have so many threads";
  if (exceeds("blocks", chip.max_grid[0])) return "a grid cannot have so many blocks";
  return basic->lacks == nullptr ? "" : basic->lacks(attributes, chip);
}

std::string primitive_of(const Case& c) {
  const Basic* basic = find_basic(c.op());
  return basic == nullptr ? "" : basic->subject(c).primitive;
}

Names primitive::of_launch(Index blocks, Index threads, const Names& more) {
  Names names = {kCopy, kStore, kArguments, kThreadIndices, kBlockIndices};
  if (threads > 1) names.emplace_back(kParallelStore);
  if (blocks > 1 && threads > 1) names.emplace_back(kLaunch);
  return joined(names, more);
}

}  // namespace kcts
