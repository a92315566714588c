#include "runners/library/user_op.hpp"

#include <numeric>

#include "cases/families/family.hpp"
#include "reference/contracts/size_formula.hpp"
#include "runners/library/recording.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"
#include "tolerances/bounds/rules.hpp"

namespace kcts {
namespace {

/// What is particular to one input.
struct Input {
  enum class Kind : uint8_t { values, indices, distinct, offsets };

  std::string name;
  Kind kind;
  std::vector<SizeFormula> shape;
  SizeFormula limit;  // of indices and offsets
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the macro's
NLOHMANN_JSON_SERIALIZE_ENUM(Input::Kind, {{Input::Kind::values, "values"},
                                           {Input::Kind::indices, "indices"},
                                           {Input::Kind::distinct, "distinct"},
                                           {Input::Kind::offsets, "offsets"}})

const Names kSplits = {"even", "random", "some_empty", "one_long"};

/// `count` numbers that rise from 0 to `end`.
Tensor offsets_of(const std::string& split, DType dtype, Index count, Index end, uint64_t key) {
  require(count > 1 || (count == 1 && end == 0), "{} offsets cannot rise from 0 to {}", count, end);
  require(dtype == DType::i64 || end <= INT32_MAX, "i32 offsets cannot reach {}", end);
  const Index segments = count - 1;
  const auto even = [=](Index i) {
    return static_cast<Index>(static_cast<__int128_t>(i) * end / segments);
  };
  return {dtype, {count}, [=](Index i) -> Bits {
            if (i == 0 || i == segments) return i == 0 ? 0 : end;
            if (split == "even") return even(i);
            if (split == "one_long") return i > static_cast<Index>(key % segments) ? end : 0;
            // Each lies in a stretch of its own, so they rise. Two that share one make a gap.
            const Index stretch =
                split == "random" ? i : i - static_cast<Index>((i + key) % 3 == 0);
            const Index low = even(std::max<Index>(stretch, 1) - 1);
            return stretch == 0 ? 0 : low + mix(key, stretch) % (even(stretch) - low + 1);
          }};
}

Tensor distinct_indices(DType dtype, Index count, Index limit, uint64_t key) {
  require(count <= limit, "{} indices below {} cannot all differ", count, limit);
  require(dtype == DType::i64 || limit <= Index{1} << 31, "i32 indices cannot reach {}", limit);
  Index stride = limit == 0 ? 1 : static_cast<Index>(mix(key, 0) % limit);
  while (limit > 0 && std::gcd(stride, limit) != 1) ++stride;
  return {dtype, {count}, [=](Index i) -> Bits {
            return (static_cast<__uint128_t>(i) * stride + key) % limit;
          }};
}

/// A case takes the reference's time too, which may grow faster than its tensors do.
void require_affordable(const Recording& recording, const Call& call, const Answers& answers) {
  constexpr double kFreeWork = 1 << 26;
  constexpr double kWorkForEachElement = 64;
  double elements = 0;
  for (const auto& [name, tensor] : call.inputs) elements += static_cast<double>(tensor.size());
  for (const Answer& answer : answers) elements += static_cast<double>(answer.value.size());
  require(traces::work_of(recording.trace()) <= kFreeWork + kWorkForEachElement * elements,
          "the reference would take too long on this case");
  require(traces::longest_run_of(recording.trace()) <= 2 * kWalked,
          "the reference can reduce, sort or scatter at most {} elements at once", 2 * kWalked);
}

class UserOp {
 public:
  explicit UserOp(const nlohmann::json& json) {
    signature_.name = family_.name = json.at("name");
    signature_.summary = json.at("summary");
    family_.cost = json.at("cost");
    for (const auto& size : json.at("sizes")) add_size(size);
    for (const auto& choice : json.at("choices")) {
      signature_.attributes.push_back(
          Attribute::choice(choice.at("name"), choice.at("values"), "an argument"));
    }
    for (const auto& input : json.at("inputs")) add_input(input);
    for (const auto& output : json.at("outputs")) {
      const std::string name = output.at("name");
      signature_.outputs.push_back(
          Operand{name, "[...]", DTypes(), "what the reference returns"}.sized_by_reference());
      add_layout(name, output.at("layouts"));
    }
    family_.data.emplace_back(Attribute::choice(kSignatureField, {json.at("digest")},
                                                "tells a case of an earlier signature"));
    family_.data.back().is_drawn = false;
    family_.build = [inputs = inputs_, most = most_](const Case& c, Problem& problem) {
      require_sizes(most, c);
      build(inputs, c, problem);
    };
  }

  void add_to_registries(kcts_tracer tracer, Listed listed) const {
    const auto reference = [name = signature_.name, tracer](const Call& call) {
      const Recording recording(name, call, tracer);
      const Answers answers = recording.answers();
      require_affordable(recording, call, answers);
      return answers;
    };
    registry<Op>().add(Op(signature_, reference), listed);
    registry<Family>().add(family_, listed);
    add_tolerance_rule(signature_.name, "version = 1\ncompare = 'interval'\nwhy = 'It is traced.'");
  }

 private:
  void add_size(const nlohmann::json& json) {
    const Index most = json.at("most_drawn");
    most_[json.at("name")] = json.at("most");
    Field field = size_field(
        json.at("name"), "a size",
        {.is_width = json.at("is_width"), .units = json.at("tiles"), .most = most, .reach = most});
    field.multiple = json.at("multiple");
    field.least = json.at("least");
    field.fallback = std::to_string(field.fitted(1));
    family_.shape.push_back(field);
    signature_.attributes.push_back(field);  // NOLINT(cppcoreguidelines-slicing)
  }

  void add_layout(const std::string& operand, const Names& layouts) {
    Field field = layout_field(operand);
    field.choices = layouts;
    if (!layouts.empty()) field.favourite = layouts.front();
    family_.data.push_back(field);
  }

  void add_input(const nlohmann::json& json) {
    const std::string name = json.at("name");
    const Names sizes = json.at("shape");
    DTypes dtypes;
    for (const std::string& dtype : Names(json.at("types"))) dtypes.push_back(parse_dtype(dtype));
    signature_.inputs.push_back({name, "[" + join(sizes, ", ") + "]", dtypes, "an argument"});
    inputs_.push_back({name,
                       json.at("kind"),
                       {sizes.begin(), sizes.end()},
                       SizeFormula(json.at("limit").get<std::string>())});

    const std::string type_name = json.at("type_field");
    const auto shared = std::ranges::find(family_.data, type_name, &Field::name);
    if (shared != family_.data.end()) {
      shared->operands.push_back(name);
    } else if (!type_name.empty()) {
      family_.data.push_back(type_field(type_name, {name}));
      family_.data.back().choices = names_of(dtypes);
    }
    add_layout(name, json.at("layouts"));
    const Input::Kind kind = inputs_.back().kind;
    if (kind == Input::Kind::values)
      return family_.data.push_back(fill_field(json.at("fills"), {name}, name + "_fill"));
    if (kind != Input::Kind::indices)
      family_.data.back() = family_.data.back().with_ordered({name});
    if (kind == Input::Kind::distinct) return;
    const Names& patterns = kind == Input::Kind::offsets ? kSplits : kIndexPatterns;
    family_.data.push_back(
        Field(Attribute::choice(name + "_fill", patterns, "the spread of " + name))
            .mostly("random", 30));
  }

  static void require_sizes(const std::map<std::string, Index>& most, const Case& c) {
    for (const Field& size : find_family(c.op()).shape) {
      const Index value = c.integer(size.name);
      require(value % size.multiple == 0, "{} must be a multiple of {}", size.name, size.multiple);
      require(value >= size.least && value <= most.at(size.name), "{} must be from {} to {}",
              size.name, size.least, most.at(size.name));
    }
  }

  static void build(const std::vector<Input>& inputs, const Case& c, Problem& problem) {
    const auto value_of = [&](const SizeFormula& formula) {
      NamedSizes sizes;
      for (const std::string& name : formula.names()) sizes[name] = {{c.integer(name)}, name};
      return formula.value(sizes).value_or(0);
    };
    for (const Input& input : inputs) {
      Shape shape;
      for (const SizeFormula& size : input.shape) shape.push_back(value_of(size));
      if (input.kind == Input::Kind::values) {
        problem.fill_input(input.name, shape);
      } else {
        problem.add_input(input.name,
                          integers(input, c, problem, element_count(shape), value_of(input.limit))
                              .reshaped(shape));
      }
    }
  }

  static Tensor integers(const Input& input, const Case& c, const Problem& problem, Index count,
                         Index limit) {
    const DType dtype = problem.type_of(input.name);
    const uint64_t key = problem.key(input.name);
    require(dtype != DType::u8 || limit <= 256, "u8 indices cannot reach {}", limit);
    if (input.kind == Input::Kind::distinct) return distinct_indices(dtype, count, limit, key);
    const std::string& pattern = c.word(input.name + "_fill");
    return input.kind == Input::Kind::offsets ? offsets_of(pattern, dtype, count, limit, key)
                                              : index_list(pattern, dtype, count, limit, key);
  }

  Signature signature_;
  Family family_;
  std::vector<Input> inputs_;
  std::map<std::string, Index> most_;
};

}  // namespace

void define_user_op(const nlohmann::json& json, kcts_tracer tracer) {
  UserOp(json).add_to_registries(tracer, json.at("is_listed") ? Listed::yes : Listed::no);
}

}  // namespace kcts
