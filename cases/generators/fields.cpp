#include "cases/generators/fields.hpp"

#include "cases/fills/layout.hpp"

namespace kcts::gen {
namespace {

using rc::gen::elementOf;
using rc::gen::just;
using rc::gen::map;
using rc::gen::mapcat;

/// As likely to have few digits as many.
rc::Gen<Index> of_any_scale(Index most) {
  return mapcat(between(0, std::bit_width<Bits>(most) / 2),
                [=](Index halvings) { return between(1, most >> halvings); });
}

rc::Gen<Index> beside_a_multiple(Index most, const std::vector<Index>& units) {
  return mapcat(elementOf(units), [=](Index unit) {
    const Index count = most / unit;
    const auto multiple = rc::gen::weightedOneOf<Index>(
        {{3, between(1, std::min<Index>(count, 3))}, {1, between(1, count)}});
    return mapcat(multiple, [=](Index n) { return between(n * unit - 1, n * unit + 1); });
  });
}

/// An architecture's own cases use its native flavour of FP8.
std::string in_flavour(const std::string& value, const Field& field, const std::string& flavour) {
  for (const DType dtype : kFp8) {
    if (value != name_of(dtype) || flavour != (is_fnuz(dtype) ? "ocp" : "fnuz")) continue;
    std::string other(name_of(other_flavour(dtype)));
    if (std::ranges::count(field.choices, other) > 0) return other;
  }
  return value;
}

}  // namespace

rc::Gen<Index> between(Index least, Index most) {
  return rc::gen::inRange(least, std::max(least, most) + 1);
}

rc::Gen<Index> size(Index most, std::vector<Index> units) {
  units.insert(units.end(), {4, 8, 16, 32, 64, 256});
  std::erase_if(units, [&](Index unit) { return unit > most; });
  return mapcat(between(1, 100), [=](Index roll) {
    if (roll <= 8) return just<Index>(roll <= 3 ? 0 : 1);
    return roll <= 65 && !units.empty() ? beside_a_multiple(most, units) : of_any_scale(most);
  });
}

rc::Gen<Index> member_count(Index most) {
  const auto few = [=](Index count) { return std::clamp<Index>(count, 1, most); };
  return rc::gen::weightedOneOf<Index>(
      {{2, just<Index>(1)}, {5, between(few(2), few(5))}, {2, map(size(most, {}), few)}});
}

rc::Gen<std::vector<Index>> runs_of(rc::Gen<Index> members) {
  constexpr Index kMostRuns = 8;
  return mapcat(std::move(members), [=](Index count) {
    const Index spare = count - std::min(count, kMostRuns);
    // The first members and the last ones stand alone.
    return map(between(0, spare), [=](Index cut) {
      std::vector<Index> runs(count - spare, 1);
      runs[runs.size() / 4] += cut;
      runs[runs.size() / 2] += spare - cut;
      return runs;
    });
  });
}

rc::Gen<std::string> value_of(const Field& field, const Traits& traits, bool is_aimed) {
  if (is_aimed && field.role == Field::Role::layout) {
    Names distinct = field.choices;  // in the others, many elements are equal
    std::erase_if(distinct, [&](auto& name) {
      return name != field.fallback && std::ranges::count(kDistinctLayouts, name) == 0;
    });
    return rc::gen::oneOf(just(field.fallback), elementOf(distinct));
  }
  if (is_aimed && !field.favourite.empty()) return just(field.favourite);
  return mapcat(between(1, 100), [&field, flavour = traits.fp8](Index roll) {
    if (roll <= field.favour) return just(field.favourite);
    const Names values = field.drawn_values();
    if (values.empty()) return just(field.fallback);
    return map(elementOf(values),
               [&field, flavour](const std::string& v) { return in_flavour(v, field, flavour); });
  });
}

}  // namespace kcts::gen
