#include "runners/engine/tensors/operand_names.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kcts {
namespace {

bool is_among(const std::vector<Operand>& operands, const std::string& name) {
  // A checkpoint's `output.weight` is no member of `output`.
  if (name.find_first_not_of("0123456789", list_of(name).size() + 1) != std::string::npos)
    return false;
  return std::ranges::any_of(operands, [&](const Operand& operand) {
    return operand.name == list_of(name) || std::ranges::count(operand.other_names, list_of(name));
  });
}

/// A few of a file's names: those that share the most with `wanted`, at its two ends.
std::string some_names(const TensorFile& file, const std::string& wanted) {
  constexpr size_t kMostShown = 4;
  std::vector<std::string> names = keys_of(file.tensors);
  const size_t count = names.size();
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return (std::ranges::mismatch(name, wanted).in1 - name.begin()) +
           (std::mismatch(name.rbegin(), name.rend(), wanted.rbegin(), wanted.rend()).first -
            name.rbegin());
  });
  names.resize(std::min(count, kMostShown));
  for (std::string& name : names)
    name = excerpt(name) + " " + to_string(file.tensors.at(name).shape());
  if (count == 0) return "none";
  return join(names, ", ") +
         (count > kMostShown ? fmt::format(", and {} more", count - kMostShown) : "");
}

/// From each operand to its name in a file.
Settings parse_names(const Op& op, const std::vector<std::string>& words) {
  Settings names;
  std::map<std::string, size_t> members;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    require(equals != std::string::npos, "--tensor takes OPERAND=NAME, such as {}={}",
            op.inputs.front().name, excerpt(word));
    std::string operand = word.substr(0, equals);
    const Operand* declared = op.find(list_of(operand));
    require(declared != nullptr && (operand == declared->name ||
                                    (declared->is_list && is_among({*declared}, operand))),
            "--tensor names '{}', but {} is {}", excerpt(operand), op.name, op.synopsis());
    if (declared->is_list && operand == declared->name)
      operand = member_name(operand, members[operand]++);
    require(names.emplace(operand, word.substr(equals + 1)).second, "--tensor names '{}' twice",
            excerpt(operand));
  }
  return names;
}

void refuse_foreign(const TensorFile& file, const std::string& name) {
  if (!file.foreign.contains(name)) return;
  refuse("{}: '{}' has type {}, which no op takes", file.path, excerpt(name),
         excerpt(file.foreign.at(name)));
}

}  // namespace

TensorFile with_operand_names(TensorFile file, const Op& op, const std::vector<std::string>& names,
                              bool has_inputs, bool has_outputs) {
  const auto is_wanted = [&](const std::string& name) {
    return (has_inputs && is_among(op.inputs, name)) || (has_outputs && is_among(op.outputs, name));
  };
  Settings renamed = parse_names(op, names);
  std::erase_if(renamed, [&](const auto& entry) { return !is_wanted(entry.first); });
  const Operand& first = op.inputs.front();
  if (has_inputs && op.inputs.size() == 1 && file.tensors.size() == 1 && file.foreign.empty())
    renamed.emplace(first.is_list ? member_name(first.name, 0) : first.name,
                    file.tensors.begin()->first);
  Tensors chosen;
  for (const auto& [operand, name] : renamed) {
    refuse_foreign(file, name);
    if (!file.tensors.contains(name))
      refuse("{}: it has no tensor '{}'; found: {}", file.path, excerpt(name),
             some_names(file, name));
    chosen.emplace(operand, file.tensors.at(name));
  }
  const auto is_taken = [&](const std::string& name) {
    const auto is_source = [&](const auto& entry) { return entry.second == name; };
    return renamed.empty() || (is_wanted(name) && std::ranges::none_of(renamed, is_source));
  };
  for (const auto& [name, tensor] : file.tensors) {
    if (is_taken(name)) chosen.emplace(name, tensor);
  }
  for (const auto& [name, type] : file.foreign) {
    if (is_wanted(name) && !chosen.contains(name)) refuse_foreign(file, name);
  }
  for (const Operand& input : op.inputs) {
    if (!has_inputs || input.is_optional || input.is_inline || !input.names_in(chosen).empty())
      continue;
    refuse("{0}: the input tensor '{1}' is missing; found: {2}. Choose one with --tensor {1}=NAME",
           file.path, input.is_list ? member_name(input.name, 0) : input.name,
           some_names(file, input.name));
  }
  if (renamed.empty() && !file.foreign.empty()) refuse_foreign(file, file.foreign.begin()->first);
  file.tensors = std::move(chosen);
  return file;
}

}  // namespace kcts
