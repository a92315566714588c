#include "cases/families/draw.hpp"

#include "cases/families/family.hpp"
#include "cases/generators/fields.hpp"
#include "cases/generators/sizes.hpp"

namespace kcts {

Draw::Draw(const std::string& op, Wish wish, const Settings& pins, rc::Random& random)
    : op_(op),
      known_(family_fields(op)),
      wish_(std::move(wish)),
      pins_(pins),
      random_(random),
      fields_(pins),
      is_aligned_(pins.contains(kAligned) || (pins.empty() && one_in(4))) {}

template <class T>
T Draw::take(const rc::Gen<T>& gen) {
  return gen::sample(gen, random_);
}

Index Draw::between(Index least, Index most) { return take(gen::between(least, most)); }

void Draw::set(const std::string& field, const std::string& value) {
  if (!is_pinned(field)) fields_[field] = value;
}

const std::string& Draw::word(const std::string& field) {
  if (const auto found = fields_.find(field); found != fields_.end()) return found->second;
  const auto known = std::ranges::find(known_, field, &Field::name);
  require(known != known_.end(), "{} has no field '{}'", op_, field);
  if (known->role == Field::Role::size) {
    generate_sizes();
  } else if (known->role == Field::Role::layout && is_aligned_) {
    set(field, known->fallback);
  } else {
    set(field, take(gen::value_of(*known, wish_.traits, is_aimed())));
  }
  return fields_.at(field);
}

void Draw::generate_sizes() {
  // The other fields decide what the sizes may be, and what they cost.
  for (const Field& field : known_) {
    if (field.role != Field::Role::size) word(field.name);
  }
  const gen::SizeRules rules = {.least = is_aimed() ? 2 : 0,
                                .alignment = is_pinned(kAligned) ? 16
                                             : is_aligned_       ? pick<Index>({4, 8, 16, 16, 32})
                                                                 : 1};
  fields_.merge(take(gen::sizes(op_, fields_, wish_, rules)));
}

Case Draw::finish() {
  set("seed", between(0, 9999));
  // What a block keeps from one turn of its loop to the next depends on the path that it takes.
  if (pins_.size() == 1 && one_in(3)) set("grid", 1);
  for (const Field& field : known_) word(field.name);
  for (const Field& field : known_) {
    if (field.sizing.needs.empty()) continue;
    std::vector<Index> sizes = list(field.name);
    const std::vector<Index> needed = list(field.sizing.needs);
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (needed[i % needed.size()] == 0) sizes[i] = 0;
    }
    set(field.name, sizes);
  }
  fields_.erase(kMembers);
  fields_.erase(kAligned);
  return Case(op_, fields_).with({});
}

}  // namespace kcts
