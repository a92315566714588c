#include "cases/families/problem.hpp"

#include "cases/families/family.hpp"
#include "cases/tensors/given.hpp"
#include "reference/products/grouped_product.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

using Role = Field::Role;

bool aliases(const std::string& layout) { return std::ranges::count(kAliasingLayouts, layout) > 0; }

Tensor in_other_type(const std::string& name, const Tensor& tensor) {
  if (format_of(tensor.dtype()).bytes == 1) return tensor.viewed_as(DType::u8);
  const bool narrows = tensor.dtype() == DType::i64;
  if (narrows && !tensor.is_known_below(Index{1} << 31)) {
    for (Index i = tensor.size(); i-- > 0;) {
      require(tensor.integer(i) <= INT32_MAX, "retyped={} makes it i32, which cannot hold {}",
              list_of(name), tensor.integer(i));
    }
  }
  const Bits mask = narrows ? UINT32_MAX : UINT64_MAX;
  return tensor.redefined(narrows ? DType::i32 : DType::i64,
                          [=](Index i) { return static_cast<Bits>(tensor.integer(i)) & mask; });
}

/// At most what the families of products count.
Index work_of_products(const Answers& answers) {
  const auto& summation = answers.front().summation;
  const Products* products = summation ? std::get_if<Products>(&*summation) : nullptr;
  if (products == nullptr) return 0;
  double count = 0;
  for (Index group = 0; group < (*products)->groups(); ++group) {
    const auto [rows, depth, cols] = (*products)->extent(group);
    count += static_cast<double>(rows.size() * cols.size()) * static_cast<double>(depth.size());
  }
  return static_cast<Index>(std::min(count / 4, 1e15));
}

}  // namespace

Shape factored(Index size, Index count) {
  constexpr Index kLargestTried = 1024;
  std::vector<Index> factors;
  for (Index prime = 2; prime < std::min(size, kLargestTried); ++prime) {
    for (; size % prime == 0; size /= prime) factors.push_back(prime);
  }
  factors.push_back(size);
  Shape sizes(count, 1);
  for (size_t i = factors.size(); i-- > 0;)
    *std::min_element(sizes.rbegin(), sizes.rend()) *= factors[i];
  return sizes;
}

Problem::Problem(const Case& source)
    : op_(&find_op(source.op())),
      fields_(&family_fields(source.op())),
      source_(&source),
      seed_(source.integer("seed")) {
  if (source.has_tensors()) {
    const Call given = call_of(source);
    call_.attributes = given.attributes;
    for (const auto& [name, tensor] : given.inputs) {
      layouts_.try_emplace(name, tensor.shape(), layout_name(name, true), key(name));
    }
    call_.inputs = given.inputs;
  } else {
    Settings attributes;
    for (const Attribute& attribute : op_->attributes) {
      attributes[attribute.name] = source.word(attribute.name);
    }
    call_.attributes = Attributes(op_->attributes, attributes);
    find_family(source.op()).build(source, *this);
  }
  answers_ = op_->answers(call_);
  if (source.has_tensors()) add_work(work_of_products(answers_));
  for (const auto& [name, tensor] : call_.inputs) count(name, tensor);
  for (const auto& answer : answers_) {
    layouts_.try_emplace(answer.name, answer.value.shape(), layout_name(answer.name, false),
                         key(answer.name));
    count(answer.name, answer.value);
  }
  source_ = nullptr;
}

void Problem::count(const std::string& name, const Tensor& tensor) {
  const Index extent = layout(name).extent();
  const int width = format_of(tensor.dtype()).bytes;
  // Gaps cost little, until there are too many to hold.
  work_ += extent > 64 * kLargeWork ? std::max(extent, tensor.size()) : tensor.size();
  elements_ += std::max(extent, tensor.size());
  traffic_ +=
      (picked_.contains(name) ? std::min(picked_[name], tensor.size()) : tensor.size()) * width;
  bytes_ += extent * width;
}

const Field* Problem::field_for(const std::string& operand, Role role) const {
  const auto found = std::ranges::find_if(
      *fields_, [&](const Field& field) { return field.role == role && field.covers(operand); });
  return found == fields_->end() ? nullptr : &*found;
}

const std::string& Problem::fill_of(const std::string& operand) const {
  const Field* field = field_for(operand, Role::fill);
  require(field != nullptr, "{} has no fill_field for {}", op_->name, operand);
  return source_->word(field->name);
}

DType Problem::type_of(const std::string& operand) const {
  if (types_.contains(operand)) return types_.at(operand);
  if (const Field* field = field_for(operand, Role::type)) return source_->dtype(field->name);
  const Operand* declared = op_->find(list_of(operand));
  require(declared != nullptr, "{} has no operand '{}'", op_->name, operand);
  const Types& types = declared->types;
  if (!types.any_of.empty()) return types.any_of.front();
  return op_->find(types.same_as) != nullptr ? type_of(types.same_as)
                                             : source_->dtype(types.same_as);
}

std::string Problem::layout_name(const std::string& operand, bool is_input) const {
  const Field* field = field_for(operand, Role::layout);
  if (field == nullptr) return is_named_by("spaced", operand) ? source_->word("spacing") : "dense";
  const auto own = layout_names_.find(operand);
  const std::string& name = own == layout_names_.end() ? source_->word(field->name) : own->second;
  const bool may_alias = is_input && std::ranges::count(field->ordered, list_of(operand)) == 0;
  return may_alias || !aliases(name) ? name : "dense";
}

Shape Problem::in_rank(const std::string& operand, Shape shape) const {
  const Field* field = field_for(operand, Role::rank);
  const Index more = field == nullptr ? 0 : source_->integer(field->name) - field->base_rank;
  if (more == 0 || in_base_rank_.contains(operand)) return shape;
  const std::string& pattern = op_->find(list_of(operand))->shape.text();
  const auto run = pattern.starts_with("[...") ? shape.begin() : shape.end() - 1;
  if (more < 0) {
    require(std::all_of(run, run - more, [](Index size) { return size == 1; }),
            "{} has shape {}, so it cannot lose an axis for {}={}", operand, to_string(shape),
            field->name, source_->word(field->name));
    shape.erase(run, run - more);
  } else {
    const Shape axes = pattern.ends_with(", 1]") ? Shape{*run, 1} : factored(*run, more + 1);
    shape.insert(shape.erase(run), axes.begin(), axes.end());
  }
  return shape;
}

bool Problem::is_named_by(const std::string& field, const std::string& operand) const {
  return source_->all().contains(field) && source_->word(field) == list_of(operand);
}

/// Of a list whose members may differ, only the first.
bool Problem::is_retyped(const std::string& operand) const {
  const std::string list = list_of(operand);
  return is_named_by("retyped", operand) && (operand == list || operand == member_name(list, 0) ||
                                             !op_->find(list)->types.same_as.empty());
}

void Problem::add_input(const std::string& name, Tensor tensor) {
  constexpr size_t kMostInputs = 4096;
  require(call_.inputs.size() < kMostInputs, "a case can have at most {} inputs", kMostInputs);
  tensor = tensor.reshaped(in_rank(name, tensor.shape()));
  if (is_retyped(name)) tensor = in_other_type(name, tensor);
  const std::string stored_as = layout_name(name, true);
  const Layout layout(tensor.shape(), stored_as, key(name));
  if (aliases(stored_as)) {
    tensor =
        tensor.redefined(tensor.dtype(), [=](Index i) { return tensor.bits(layout.owner_of(i)); });
  }
  layouts_.insert_or_assign(name, layout);
  call_.inputs.insert_or_assign(name, std::move(tensor));
}

uint64_t Problem::key(const std::string& operand) const { return stream_key(seed_, operand); }

void Problem::fill_input(const std::string& name, const Shape& shape, std::optional<DType> aim) {
  const std::string& fill = fill_of(name);
  require(fill != "integers", "{} fills {} with 'integers', which needs fill_summed_input",
          op_->name, name);
  const DType dtype = type_of(name);
  add_input(name, filled(fill, dtype, shape, key(name), aim.value_or(dtype)));
}

void Problem::fill_summed_input(const std::string& name, const Shape& shape, size_t axis,
                                Index terms, Index exact_terms) {
  if (fill_of(name) != "integers") return fill_input(name, shape);
  add_input(name, thinned_integers(type_of(name), shape, key(name), axis,
                                   ceil_div(terms, exact_terms), seed_));
}

void Problem::add_indices(const std::string& name, Index count, Index rows) {
  add_input(name, index_list(source_->word("pattern"), type_of(name), count, rows, key(name)));
}

void Problem::add_sizes(const std::string& name, const std::vector<Index>& sizes) {
  add_input(name, Tensor::of_integers(DType::i64, sizes));
}

void Problem::sort_indices(Index count) {
  require(count <= Index{1} << 28, "the reference can sort at most 2^28 indices, not {}", count);
}

void Problem::store_inputs() {
  for (auto& [name, tensor] : call_.inputs) tensor = tensor.stored();
  answers_ = op_->answers(call_);
}

}  // namespace kcts
