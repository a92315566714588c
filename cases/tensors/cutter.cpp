#include "cases/tensors/cutter.hpp"

#include <algorithm>
#include <utility>

#include "reference/contracts/size_formula.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// The formula of each axis of a tensor of this rank, in a form such as `[R, ...]`.
std::optional<std::vector<std::string>> formulas_of(std::string_view form, size_t rank) {
  const std::string_view inside = trim(form.substr(1, form.size() - 2));
  const auto words = inside.empty() ? std::vector<std::string>() : split(inside, ',');
  std::vector<std::string> formulas;
  for (const std::string& spaced : words) {
    const std::string word(trim(spaced));
    if (!word.starts_with("...")) formulas.push_back(word);
    for (size_t i = 0; word.starts_with("...") && i + words.size() <= rank; ++i)
      formulas.push_back(fmt::format("{}{}", word == "..." ? "d" : word.substr(3), i));
  }
  return formulas.size() == rank ? std::optional(formulas) : std::nullopt;
}

Tensor taken(const Tensor& tensor, size_t axis, const Kept& kept) {
  if (kept.is_whole()) return tensor;
  Shape shape = tensor.shape();
  const Index step = element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
  const int width = format_of(tensor.dtype()).bytes;
  shape[axis] = kept.count();
  const auto memory = std::make_shared<std::vector<std::byte>>(element_count(shape) * width + 1);
  std::byte* to = memory->data();
  for (Index start = 0; start < tensor.size(); start += tensor.dim(axis) * step) {
    for (const auto [first, end] : kept.runs()) {
      tensor.read({start + first * step, (end - first) * step}, to);
      to += (end - first) * step * width;
    }
  }
  return {tensor.dtype(), shape, std::shared_ptr<const std::byte>(memory, memory->data())};
}

}  // namespace

Cutter::Cutter(const Op& op, Call call, std::string dimension, std::string kept)
    : op_(op), call_(std::move(call)), cut_(std::move(dimension)), kept_(std::move(kept)) {
  std::map<std::string, NamedSizes> by_member;
  for (const Operand& input : op.inputs) {
    const std::vector<std::string> names = input.names_in(call_.inputs);
    if (input.is_list) this->dimension(kMemberDimension, std::ssize(names));
    for (const std::string& name : names)
      read_axes(input, name, by_member[name.substr(input.name.size())]);
  }
  relate_integers(*this);
  for (const auto& [tensor, axes] : axes_) {
    for (const Axis& axis : axes) {
      if (axis.positions) continue;
      for (const std::string& name : axis.factors) this->dimension(name, sizes_.at(name));
    }
  }
  require(cut_.empty() || dimensions_.contains(cut_), "these tensors have no dimension '{}' to cut",
          excerpt(cut_));
}

Cutter::Axis Cutter::axis_from(std::string formula, const std::string& suffix) {
  Axis axis;
  axis.has_one_more = formula.ends_with("+1");
  if (axis.has_one_more) formula.resize(formula.size() - 2);
  if (formula.find('+') != std::string::npos) return {};
  for (std::string factor : split(formula, '*')) {
    if (const size_t slash = factor.find('/'); slash != std::string::npos) {
      if (std::isdigit(factor[slash + 1]) == 0) return {};
      axis.block = std::stoll(factor.substr(slash + 1));
      factor = factor.substr(0, slash).substr(factor.find('(') + 1);
    }
    if (std::isdigit(factor.front()) != 0) {
      axis.repeat *= std::stoll(factor);
    } else {
      axis.factors.push_back(factor + suffix);
    }
  }
  return axis;
}

void Cutter::read_axes(const Operand& operand, const std::string& tensor, NamedSizes& sizes) {
  const Shape& shape = call_.input(tensor).shape();
  const std::string suffix = tensor.substr(operand.name.size());
  std::vector<Axis>& axes = axes_[tensor];
  axes.resize(shape.size());
  for (const std::string& form : split(operand.shape.text(), '|')) {
    const auto formulas = formulas_of(trim(form), shape.size());
    if (!formulas) continue;
    NamedSizes more = sizes;
    bool fits = true;
    for (size_t i = 0; fits && i < shape.size(); ++i)
      fits = SizeFormula((*formulas)[i]).solve(shape[i], tensor, more);
    if (!fits) continue;
    sizes = std::move(more);
    for (const auto& [name, size] : sizes) sizes_[name + suffix] = size.value.front();
    for (size_t i = 0; i < shape.size(); ++i) axes[i] = axis_from((*formulas)[i], suffix);
    return;
  }
}

Kept& Cutter::dimension(const std::string& name, Index size) {
  const auto [entry, is_new] = dimensions_.try_emplace(name);
  if (is_new)
    entry->second.kept =
        name == cut_ && kept_ != kUsed ? Kept::parse(kept_, size) : Kept::all(size);
  return entry->second.kept;
}

Kept& Cutter::axis(const std::string& tensor, size_t axis) {
  const std::string& name = axes_.at(tensor).at(axis).factors.at(0);
  return dimension(name, sizes_.at(name));
}

void Cutter::lay(const std::string& tensor, size_t axis, Later positions) {
  axes_.at(tensor).at(axis).positions = std::move(positions);
}

void Cutter::lay_flat(const std::string& tensor, const Kept& elements, Index width) {
  std::ranges::fill(axes_.at(tensor), Axis());
  later([=](Call& call) {
    Tensor& held = call.inputs.at(tensor);
    const Tensor flat = taken(held.reshaped({held.size()}), 0, elements.part(0, held.size()));
    const Index cols = flat.size() % width == 0 ? width : 1;
    held = held.rank() == 1 ? flat : flat.reshaped({flat.size() / cols, cols});
  });
}

void Cutter::rewrite(const std::string& tensor, std::function<Index(Index, Index)> value) {
  later([tensor, value = std::move(value)](Call& call) {
    Tensor& held = call.inputs.at(tensor);
    held = Tensor(held.dtype(), held.shape(), [old = held, value](Index i) {
      const auto bits = static_cast<Bits>(value(i, old.integer(i)));
      return old.dtype() == DType::i32 ? bits & UINT32_MAX : bits;
    });
  });
}

void Cutter::note_used(const Kept& target, Index count,
                       const std::function<Index(Index)>& position) {
  for (auto& [name, dimension] : dimensions_) {
    if (&dimension.kept != &target) continue;
    dimension.is_indexed = true;
    for (Index i = 0; name == cut_ && kept_ == kUsed && i < count; ++i)
      used_.push_back(position(i));
  }
}

Kept Cutter::used_along(const Op& op, const Call& call, const std::string& dimension) {
  Cutter cutter(op, call, dimension, kUsed);
  std::ranges::sort(cutter.used_);
  Kept used(cutter.dimensions_.at(dimension).kept.size());
  for (const Index position : cutter.used_) {
    if (position < used.size()) used.add(position, position + 1);
  }
  return used;
}

Kept Cutter::positions_along(const Axis& axis, Index size) {
  if (axis.positions) return axis.positions().part(0, size);
  if (axis.factors.empty()) return Kept::all(size);
  Kept kept = Kept::all(1);
  const auto multiply = [&](const Kept& inner) {
    Kept product(kept.size() * inner.size());
    product.add_product(kept, inner);
    kept = product;
  };
  for (const std::string& name : axis.factors) multiply(dimensions_.at(name).kept);
  if (axis.block > 1) {  // a new block takes the scale of its first element
    Kept blocks(ceil_div(kept.size(), axis.block));
    for (Index i = 0; i < kept.count(); i += axis.block)
      blocks.add(kept.at(i) / axis.block, kept.at(i) / axis.block + 1);
    kept = blocks;
  }
  multiply(Kept::all(axis.repeat));
  kept = kept.part(0, size);
  if (axis.has_one_more) kept.add(size - 1, size);
  return kept;
}

void Cutter::drop_members() {
  const Kept& members = dimensions_.at(kMemberDimension).kept;
  Tensors old = std::exchange(call_.inputs, {});
  for (const Operand& input : op_.inputs) {
    if (!input.is_list) call_.inputs.insert(old.extract(input.name));
    for (Index i = 0; input.is_list && i < members.count(); ++i)
      call_.inputs.emplace(member_name(input.name, i),
                           old.at(member_name(input.name, members.at(i))));
  }
}

Call Cutter::result() && {
  for (const auto& change : changes_) change(call_);
  for (auto& [name, tensor] : call_.inputs) {
    const std::vector<Axis>& axes = axes_.at(name);
    for (size_t i = 0; i < axes.size(); ++i)
      tensor = taken(tensor, i, positions_along(axes[i], tensor.dim(i)));
    tensor = tensor.stored();  // a rewritten one refers to this cutter
  }
  if (cut_ == kMemberDimension) drop_members();
  return std::move(call_);
}

}  // namespace kcts
