#include "cases/families/draw.hpp"

#include "cases/families/family.hpp"

namespace kcts {

Draw::Draw(std::string op, Index budget, std::optional<Traits> traits, Source source)
    : op_(std::move(op)), budget_(budget), traits_(std::move(traits)), source_(std::move(source)) {}

Index Draw::between(Index least, Index most) {
  return most <= least ? least : source_(least, most);
}

Index Draw::size(Index most, const std::vector<Index>& units) {
  most = std::max<Index>(most, 1);
  const Index roll = between(1, 100);
  if (roll <= 4) return 0;
  if (roll <= 10) return 1;
  if (roll <= 70) {
    std::vector<Index> all = {4, 8, 16, 32, 64, 256};
    if (traits_) all.insert(all.end(), 4, traits_->wave);
    for (const Index unit : units) all.insert(all.end(), 4, unit);
    std::erase_if(all, [&](Index unit) { return unit > most; });
    if (!all.empty()) {
      const Index unit = pick(all);
      const Index multiple = between(1, one_in(4) ? most / unit : std::min<Index>(most / unit, 3));
      return unit * multiple + between(-1, 1);
    }
  }
  return between(1, std::max<Index>(most >> between(0, std::bit_width<Bits>(most) / 2), 1));
}

std::vector<Index> Draw::ragged(Index count, Index total, const std::vector<Index>& units) {
  std::vector<Index> sizes(count);
  const Index giant = one_in(3) ? between(0, count - 1) : -1;
  for (Index i = 0; i < count; ++i) {
    sizes[i] = size(i == giant ? total : total / count / (giant < 0 ? 1 : 8), units);
  }
  if (count > 1 && one_in(2)) {
    const Index empties = between(1, count - 1);
    const auto first = pick<Index>({0, count - empties, between(0, count - empties)});
    std::fill_n(sizes.begin() + first, empties, 0);
  }
  return sizes;
}

DType Draw::fp8() {
  const DType dtype = pick(kFp8);
  if (!traits_ || (traits_->fp8 != "ocp" && traits_->fp8 != "fnuz")) return dtype;
  return is_fnuz(dtype) == (traits_->fp8 == "fnuz") ? dtype : other_flavour(dtype);
}

Index Draw::set(const std::string& field, Index value) {
  set(field, std::to_string(value));
  return value;
}

const std::string& Draw::choose(const std::string& field) {
  for (const Attribute& known : fields_of(op_)) {
    if (known.name != field || fields_.contains(field)) continue;
    // Fast paths need several dense operands at once.
    const bool plain = known.choices == kLayouts && one_in(2);
    set(field, plain ? known.fallback : pick(known.choices));
  }
  return fields_.at(field);
}

Case Draw::finish() {
  for (const Attribute& field : fields_of(op_)) {
    if (field.type == Attribute::Type::choice && !field.is_opt_in) choose(field.name);
  }
  if (one_in(4)) set("grid", between(1, 3));
  set("seed", between(0, 9999));
  return {op_, fields_};
}

}  // namespace kcts
