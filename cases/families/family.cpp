#include "cases/families/family.hpp"

#include <set>

#include "cases/families/case_space.hpp"

namespace kcts {
namespace {

template <class Holds>
Edge size_edge(const std::string& name, const std::string& field, Holds holds) {
  return {name, [=](const Case& c) {
            const std::vector<Index> sizes = c.list(field);
            return std::any_of(sizes.begin(), sizes.end(), holds);
          }};
}

}  // namespace

Attribute layout_field(const std::string& name, const std::string& operands) {
  return Attribute::choice(name, kLayouts, "the layout of " + (operands.empty() ? name : operands));
}

Attribute dtype_field(const std::string& name, const DTypes& dtypes, const std::string& operands) {
  return Attribute::dtype(name, dtypes, "the type of " + operands);
}

Attribute fill_field(const std::vector<std::string>& fills, const std::string& operands) {
  return Attribute::choice("fill", fills, "the values of " + operands);
}

Attribute pattern_field() {
  return Attribute::choice("pattern", kIndexPatterns, "the order and spread of the indices");
}

void add_size_edges(Edges& edges, const std::string& field, const std::vector<Index>& units) {
  for (const Index tiny : {0, 1}) {
    edges.push_back(
        size_edge(fmt::format("{}={}", field, tiny), field, [=](Index n) { return n == tiny; }));
  }
  for (const Index unit : units) {
    for (const auto& [suffix, step] : {std::pair{"-1", -1}, std::pair{"", 0}, std::pair{"+1", 1}}) {
      edges.push_back(
          size_edge(fmt::format("{}={}n{}", field, unit, suffix), field,
                    [unit, off = step](Index n) { return n > 1 && (n - off) % unit == 0; }));
    }
  }
}

void add_ragged_edges(Edges& edges, const std::string& field) {
  const auto add = [&](const std::string& name, auto holds) {
    edges.push_back({field + ": " + name, [=](const Case& c) {
                       const std::vector<Index> sizes = c.list(field);
                       return *std::max_element(sizes.begin(), sizes.end()) > 0 && holds(sizes);
                     }});
  };
  add("first empty", [](const auto& sizes) { return sizes.front() == 0; });
  add("last empty", [](const auto& sizes) { return sizes.back() == 0; });
  add("run of empties", [](const auto& sizes) {
    return std::search_n(sizes.begin(), sizes.end(), 2, 0) != sizes.end();
  });
}

Edges all_edges(const std::string& op) {
  Edges edges = case_space(op).edges();
  for (const Attribute& field : fields_of(op)) {
    if (field.is_opt_in) continue;
    for (const std::string& choice : field.choices) {
      edges.push_back({field.name + "=" + choice, [name = field.name, choice](const Case& c) {
                         return c.word(name) == choice;
                       }});
    }
  }
  edges.push_back({"shrunken grid", [](const Case& c) { return c.integer("grid") > 0; }});
  return edges;
}

std::vector<Index> rows_around_32_bits(Index width, DType dtype) {
  std::set<Index> rows;
  for (const Index limit : {Index{1} << 31, Index{1} << 32}) {
    rows.insert((limit - 1) / width);
    // Far enough over that whole rows and blocks lie beyond the limit.
    for (const Index elements : {limit, limit / format_of(dtype).bytes}) {
      rows.insert((elements + elements / 64) / width + 2);
    }
  }
  return {rows.begin(), rows.end()};
}

}  // namespace kcts
