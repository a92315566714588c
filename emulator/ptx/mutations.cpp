#include "emulator/ptx/mutations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>
#include <sstream>

#include "emulator/ptx/flow_graph.hpp"
#include "support/text.hpp"

namespace kcts::emu::ptx {
namespace {

using Form = Operand::Form;

/// A mnemonic is a view, so one that is not in the module's text is kept here.
std::string_view lasting(std::string mnemonic) {
  static std::set<std::string> kept;
  return *kept.insert(std::move(mnemonic)).first;
}

class Mutator {
 public:
  explicit Mutator(const Statement& statement)
      : original_(statement), words_(split(statement.mnemonic, '.')) {}

  std::vector<Mutated<Statement>> all() && {
    drop_synchronisation();
    drop_predicate();
    if (is({"setp", "set"})) move_comparison();
    move_constants();
    narrow_address();
    if (is({"cvt"})) change_rounding();
    if (is({"atom", "red"}) && !has({"async"}))
      add(MutationKind::atomic, kMadePlain).flaw = Flaw::plain_atomic;
    return std::move(made_);
  }

 private:
  using Words = std::initializer_list<std::string_view>;

  [[nodiscard]] bool is(Words opcodes) const { return std::ranges::count(opcodes, words_[0]) > 0; }
  [[nodiscard]] bool has(Words modifiers) const {
    return std::ranges::find_first_of(words_, modifiers) != words_.end();
  }
  [[nodiscard]] bool is_on_floats() const {
    return has({"f16", "bf16", "f16x2", "bf16x2", "f32", "f64"});
  }

  Statement& add(MutationKind kind, std::string change) {
    return made_.emplace_back(Mutated<Statement>{{kind, std::move(change)}, original_}).statement;
  }

  void drop(MutationKind kind, const char* change = kDropped) {
    add(kind, change) = {"", std::nullopt, {}, original_.number};
  }

  void respell(MutationKind kind, size_t word, const std::string& to) {
    std::vector<std::string> words = words_;
    words[word] = to;
    add(kind, fmt::format(".{} becomes .{}", words_[word], to)).mnemonic =
        lasting(join(words, "."));
  }

  // All proxies see the same memory here, so nothing could miss a fence between them.
  void drop_synchronisation() {
    if (is({"bar", "barrier", "membar", "fence"}) && !has({"red", "proxy"}))
      drop(MutationKind::barrier);
    if (has({"wait_group", "wait_all"})) drop(MutationKind::wait);
    if (is({"mbarrier"}) && has({"try_wait", "test_wait"}) && !original_.operands.empty()) {
      Statement& passing = add(MutationKind::wait, "it passes at once");
      passing.mnemonic = "mov.pred";
      passing.operands = {original_.operands[0], {.form = Form::integer, .value = 1}};
    }
  }

  void drop_predicate() {
    if (original_.guard) {
      add(MutationKind::predicate, "it runs whatever its predicate is").guard.reset();
      if (leaves(original_)) drop(MutationKind::predicate, "it is never taken");
    }
    if (!is({"selp"}) || original_.operands.size() != 4) return;
    add(MutationKind::predicate, "it always gives its operand 2").operands[2] =
        original_.operands[1];
    add(MutationKind::predicate, "it always gives its operand 3").operands[1] =
        original_.operands[2];
  }

  void move_comparison() {
    if (original_.operands.size() < 3 || words_.size() < 2) return;
    if (is_on_floats()) {
      if (const std::string other = with_other_boundary(words_[1]); !other.empty())
        respell(MutationKind::comparison, 1, other);
      return;
    }
    const Operand& bound = original_.operands[2];
    if (bound.form != Form::integer && bound.form != Form::reg) return;
    for (const int by : {1, -1}) {
      const std::string change =
          bound.form == Form::integer ? integer_change(bound.value, by) : operand_change(2, by);
      add(MutationKind::comparison, change).operands[2].value = moved(bound.value, by);
    }
  }

  // Only those of arithmetic: the others are targets, truths, or parts of the instruction's form.
  void move_constants() {
    const bool computes =
        is({"mov", "add",  "addc", "sub",  "subc", "mul",  "mad", "madc",  "fma",   "div",
            "rem", "min",  "max",  "and",  "or",   "xor",  "shl", "shr",   "shf",   "bfe",
            "bfi", "prmt", "selp", "shfl", "st",   "atom", "red", "mul24", "mad24", "copysign"});
    if (!(computes || (is({"setp", "set"}) && is_on_floats())) || has({"pred"})) return;
    for (size_t i = 0; i < original_.operands.size(); ++i) {
      for (const int by : {1, -1}) {
        const Operand& constant = original_.operands[i];
        if (constant.form == Form::f32) move_real<float, uint32_t>(i, by);
        if (constant.form == Form::f64) move_real<double, uint64_t>(i, by);
        if (constant.form != Form::integer) continue;
        add(MutationKind::constant, integer_change(constant.value, by)).operands[i].value =
            moved(constant.value, by);
      }
    }
  }

  template <class Float, class Bits>
  void move_real(size_t operand, int by) {
    const auto value = std::bit_cast<Float>(static_cast<Bits>(original_.operands[operand].value));
    if (!is_moved_by(value, by)) return;
    add(MutationKind::constant, real_change(value, by)).operands[operand].value =
        static_cast<int64_t>(std::bit_cast<Bits>(value + by));
  }

  void narrow_address() {
    const bool is_generic = std::ranges::none_of(words_, [](const std::string& word) {
      return word.starts_with("shared") || word.starts_with("param") || word == "local" ||
             word == "const";
    });
    const bool reaches_global = is({"cp"}) ? has({"global"}) && !has({"tensor", "prefetch"})
                                           : is({"ld", "ldu", "st", "atom", "red"}) && is_generic;
    // A variable's own name cannot be far from its start.
    const bool is_computed = std::ranges::any_of(original_.operands, [](const Operand& each) {
      return each.form == Form::address && each.parts[0].form == Form::reg;
    });
    if (reaches_global && is_computed)
      add(MutationKind::address, kNarrowed).flaw = Flaw::narrow_address;
  }

  void change_rounding() {
    const auto is_type = [](const std::string& word) { return type_named(word).has_value(); };
    const auto source = std::find_if(words_.rbegin(), words_.rend(), is_type);
    // What is widened needs no rounding, and nor do the integers that kernels convert.
    if (source == words_.rend() || !(source->starts_with('f') || source->starts_with("bf"))) return;
    static const std::map<std::string, std::string> kOthers = {
        {"rn", "rz"},   {"rna", "rz"},  {"rz", "rn"},   {"rm", "rn"},  {"rp", "rz"},
        {"rni", "rzi"}, {"rzi", "rni"}, {"rmi", "rni"}, {"rpi", "rni"}};
    for (size_t i = 1; i < words_.size(); ++i) {
      const auto other = kOthers.find(words_[i]);
      if (other == kOthers.end()) continue;
      const bool lacks_nearest = other->second == "rn" && has({"ue8m0x2"});
      respell(MutationKind::rounding, i, lacks_nearest ? "rp" : other->second);
    }
  }

  static int64_t moved(int64_t value, int by) {
    return static_cast<int64_t>(static_cast<uint64_t>(value) + by);
  }

  const Statement& original_;
  std::vector<std::string> words_;
  std::vector<Mutated<Statement>> made_;
};

}  // namespace

std::string text_of(const Statement& statement) {
  const char* start = statement.mnemonic.data();
  std::istringstream words(std::string(start, std::strcspn(start, ";")));
  std::string text;
  if (const auto& guard = statement.guard)
    text = fmt::format("@{}{}", guard->is_negated ? "!" : "", guard->name);
  for (std::string word; words >> word;) text += text.empty() ? word : " " + word;
  return text;
}

std::vector<Mutated<Statement>> mutations_of(const Statement& statement) {
  return Mutator(statement).all();
}

}  // namespace kcts::emu::ptx
