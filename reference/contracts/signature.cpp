#include "reference/contracts/signature.hpp"

#include <algorithm>
#include <charconv>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// These were released with an output whose size depends on the inputs' values. No other op may
/// have one, since a kernel could read that part of the answer off its output's shape.
bool may_reveal_sizes(const Signature& signature) {
  static constexpr std::array<std::string_view, 13> kOps = {"batch_index_select",
                                                            "batch_index_select_backward",
                                                            "dense_to_jagged",
                                                            "embedding_bag",
                                                            "embedding_bag_backward",
                                                            "group_index_select_backward",
                                                            "jagged_acc_weights_and_counts",
                                                            "jagged_index_select",
                                                            "jagged_index_select_backward",
                                                            "jagged_to_padded_dense",
                                                            "jagged_unique_indices",
                                                            "keyed_jagged_index_select",
                                                            "keyed_jagged_index_select_backward"};
  return std::ranges::count(kOps, signature.name) > 0;
}

std::vector<std::string> member_names(const std::string& list, size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = member_name(list, i);
  return names;
}

std::vector<std::string> names_under(const std::string& label, const Tensors& tensors) {
  if (!label.ends_with(".i")) return std::vector(tensors.count(label), label);
  const std::string list = label.substr(0, label.size() - 2);
  return member_names(list, count_members(tensors, list));
}

std::string labels_of(const std::vector<Operand>& operands) {
  std::vector<std::string> labels;
  for (const Operand& operand : operands)
    labels.push_back(operand.is_optional ? "[" + operand.label() + "]" : operand.label());
  return join(labels, ", ");
}

/// The attributes that are whole numbers, which shapes may name.
NamedSizes sizes_among(const Attributes& attributes) {
  NamedSizes sizes;
  for (const auto& [name, word] : attributes.all()) {
    Index number = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr == end) sizes[name] = {{number}, name};
  }
  return sizes;
}

}  // namespace

Operand Operand::with(bool Operand::* flag) const {
  Operand changed = *this;
  changed.*flag = true;
  return changed;
}

Operand Operand::list_of_one_type() const {
  Operand changed = list();
  changed.types.same_as = name;
  return changed;
}

Operand Operand::also_called(std::vector<std::string> names) const {
  Operand changed = *this;
  changed.other_names = std::move(names);
  return changed;
}

std::vector<std::string> Operand::names_in(const Tensors& tensors) const {
  for (const std::string& other : other_names) {
    std::vector<std::string> names = names_under(other, tensors);
    if (!names.empty()) return names;
  }
  return names_under(label(), tensors);
}

const Operand* Signature::find(std::string_view operand) const {
  for (const std::vector<Operand>* operands : {&inputs, &outputs}) {
    const auto found = std::ranges::find(*operands, operand, &Operand::name);
    if (found != operands->end()) return &*found;
  }
  return nullptr;
}

std::string Signature::synopsis() const { return labels_of(inputs) + " -> " + labels_of(outputs); }

void require_well_formed(const Signature& signature) {
  std::set<std::string> known;  // the names that a type or an output's shape may use
  for (const Attribute& attribute : signature.attributes) known.insert(attribute.name);
  const auto add = [&](const Operand& operand) {
    require(known.insert(operand.name).second, "{} has two things called '{}'", signature.name,
            operand.name);
    require(operand.types.same_as.empty() || known.contains(operand.types.same_as),
            "the type of '{}' follows '{}', which is no attribute or earlier input of {}",
            operand.name, operand.types.same_as, signature.name);
  };
  std::set<std::string> sizes = known;
  for (const Operand& input : signature.inputs) {
    add(input);
    sizes.merge(input.shape.names());
  }
  for (const Operand& output : signature.outputs) {
    add(output);
    if (output.is_sized_by_reference) continue;
    for (const std::string& size : output.shape.names()) {
      require(sizes.contains(size) || may_reveal_sizes(signature),
              "the size {} of {}'s output '{}' follows from no input's shape and no attribute, so "
              "it would tell a kernel part of the answer. Give the output room enough for any "
              "data, and return the count in another output",
              size, signature.name, output.name);
    }
  }
}

SignatureCheck::SignatureCheck(const Signature& signature, const Call& call)
    : signature_(signature), call_(call), sizes_(sizes_among(call.attributes)) {
  for (const Operand& input : signature.inputs) {
    if (input.is_list) members_ = std::max(members_, call.members(input.name));
  }
  for (const Operand& input : signature.inputs) {
    const std::vector<std::string> names = checked_names(input, call.inputs, "input");
    if (!input.is_sized_by_reference) match_sizes(input, call.inputs, names);
  }
}

void SignatureCheck::finish(const Tensors& outputs) {
  try {
    for (const Operand& input : signature_.inputs) {
      if (input.is_sized_by_reference)
        match_sizes(input, call_.inputs, input.names_in(call_.inputs));
    }
    size_t declared = 0;
    for (const Operand& output : signature_.outputs) {
      const std::vector<std::string> names = checked_names(output, outputs, "output");
      require(output.is_sized_by_reference || match_sizes(output, outputs, names) == 0 ||
                  may_reveal_sizes(signature_),
              "the shape of '{}' does not follow from those of this call's inputs", output.name);
      declared += names.size();
    }
    require(declared == outputs.size(), "it gives an output that is not in {}",
            signature_.synopsis());
  } catch (const InputError& error) {
    throw RunError(
        fmt::format("the reference of {} breaks its signature: {}", signature_.name, error.what()));
  }
}

std::vector<std::string> SignatureCheck::checked_names(const Operand& operand,
                                                       const Tensors& tensors,
                                                       const char* role) const {
  std::vector<std::string> names = operand.names_in(tensors);
  if (names.empty() && operand.is_optional) return names;
  if (operand.is_list && (names.empty() || operand.other_names.empty()))
    names = member_names(operand.name, members_);
  if (names.empty()) names = {operand.name};

  const Types& types = operand.types;
  for (const std::string& name : names) {
    const Tensor& tensor = kcts::operand(tensors, role, name);
    if (!types.any_of.empty()) require_type(tensor, name, types.any_of);
    if (call_.attributes.all().contains(types.same_as)) {
      require_type(tensor, name, {call_.attributes.dtype(types.same_as)});
    } else if (!types.same_as.empty()) {
      const bool is_single = call_.has(types.same_as);
      const Tensor& model = call_.input(is_single ? types.same_as : member_name(types.same_as, 0));
      require_type(tensor, name, {model.dtype()});
    }
    operand.shape.require_rank(name, tensor.shape());
  }
  return names;
}

size_t SignatureCheck::match_sizes(const Operand& operand, const Tensors& tensors,
                                   const std::vector<std::string>& names) {
  if (operand.is_list && member_sizes_.size() < names.size())
    member_sizes_.resize(names.size(), sizes_);
  size_t learnt = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    NamedSizes& sizes = operand.is_list ? member_sizes_[i] : sizes_;
    const size_t before = sizes.size();
    operand.shape.match(names[i], tensors.at(names[i]).shape(), sizes);
    learnt += sizes.size() - before;
  }
  return learnt;
}

}  // namespace kcts
