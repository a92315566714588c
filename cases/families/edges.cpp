#include "cases/families/edges.hpp"

#include <set>

#include "cases/families/family.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

bool is_list(const Field& field) { return field.type == Attribute::Type::list; }

/// For a list, any entry counts.
void add_size_edges(Edges& edges, const Field& field) {
  const std::string& name = field.name;
  const Index most = std::min(field.sizing.most, field.sizing.reach);
  const auto add = [&](const std::string& relation, Index size, const auto& holds) {
    size = field.fitted(size);
    if (size > most || !holds(size)) return;
    const char* pin = !is_list(field) ? "{}={}" : size == 0 ? "{}={}/3" : "{}=3/{}";
    edges.emplace_back(name + relation, fmt::format(fmt::runtime(pin), name, size),
                       [=](const Case& c) { return std::ranges::any_of(c.list(name), holds); });
    edges.back().in_smoke = size == 257;  // an index no longer fits in a byte
  };
  for (Index tiny = field.sizing.least; tiny <= (most <= 8 ? most : 1); ++tiny)
    add(fmt::format("={}", tiny), tiny, [=](Index n) { return n == tiny; });

  std::set<Index> units = {32, 64, 256};
  units.insert(field.sizing.units.begin(), field.sizing.units.end());
  if (field.sizing.is_width) units.insert(8);
  for (const Index unit : units) {
    for (const auto& [suffix, step] : {std::pair{"-1", -1}, std::pair{"", 0}, std::pair{"+1", 1}}) {
      add(fmt::format("={}n{}", unit, suffix), (unit < 32 ? 3 : 1) * unit + step,
          [unit, off = step](Index n) { return n > 1 && (n - off) % unit == 0; });
    }
  }
  for (Index n = 1; n <= 3 && field.multiple > 1; ++n)
    add(fmt::format("={}", n * field.multiple), n * field.multiple,
        [=](Index size) { return size == n * field.multiple; });
  add(">1024", 1025, [](Index n) { return n > 1024; });  // the largest block
}

void add_list_edges(Edges& edges, const std::string& list, Index most_members) {
  const auto add_ragged = [&](const char* what, const char* entries, auto holds) {
    edges.emplace_back(list + ": " + what, list + "=" + entries, [=](const Case& c) {
      const std::vector<Index> sizes = c.list(list);
      return std::ranges::max(sizes) > 0 && holds(sizes);
    });
  };
  add_ragged("first empty", "0/17/5", [](const auto& sizes) { return sizes.front() == 0; });
  add_ragged("last empty", "17/5/0", [](const auto& sizes) { return sizes.back() == 0; });
  add_ragged("run of empties", "5/0/0/17", [](const auto& sizes) {
    return std::search_n(sizes.begin(), sizes.end(), 2, 0) != sizes.end();
  });

  for (const Index members : {1, 2, 3, 4, 5, 6, 7, 8, 33, 65, 257, 1025}) {
    if (members > most_members) break;
    const bool is_exact = members <= 8;
    edges.emplace_back(fmt::format("{}{} members", is_exact ? "" : "at least ", members),
                       fmt::format("{}={}", kMembers, members), [=](const Case& c) {
                         const Index length = std::ssize(c.list(list));
                         return is_exact ? length == members : length >= members;
                       });
  }
}

void add_value_edges(Edges& edges, const Field& field, bool is_attribute) {
  const Names values = field.drawn_values();
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string pin = field.name + "=" + values[i];
    edges.emplace_back(pin, pin);
    const bool is_sample = field.type != Attribute::Type::choice && i > 1;
    edges.back().in_smoke = is_attribute && values[i] != field.fallback && !is_sample;
  }
  for (const std::string& value : field.opt_in_values)
    edges.emplace_back(field.name + "=" + value, field.name + "=" + value);
}

/// These layouts differ from the plain ones only where there are more than two axes.
void add_axis_edges(Edges& edges, const Field& rank, const Fields& fields) {
  for (const Field& layout : fields) {
    if (layout.role != Field::Role::layout) continue;
    if (!rank.operands.empty() && std::ranges::none_of(layout.operands, [&](const auto& operand) {
          return rank.covers(operand);
        })) {
      continue;
    }
    for (const char* axes : {"3", "4"}) {
      for (const char* name : {"sliced", "permuted", "broadcast"}) {
        if (std::ranges::count(rank.choices, axes) * std::ranges::count(layout.choices, name) == 0)
          continue;
        const std::string pins = fmt::format("{}={},{}={}", rank.name, axes, layout.name, name);
        edges.emplace_back(pins, pins);
      }
    }
  }
}

/// Libraries have a fast path for each type, which few drawn cases could take.
void add_aligned_edges(Edges& edges, const Fields& fields) {
  const auto type = std::ranges::find(fields, Field::Role::type, &Field::role);
  const auto is_width = [](const Field& field) { return field.sizing.is_width; };
  if (type == fields.end() || std::ranges::none_of(fields, is_width)) return;
  const auto has_whole_vectors = [&fields](const Case& c) {
    return std::ranges::all_of(fields, [&](const Field& field) {
      if (field.role == Field::Role::layout)
        return c.word(field.name) == field.fallback || c.word(field.name) == "transposed";
      const auto is_whole = [](Index size) { return size % 16 == 0; };
      return !field.sizing.is_width || std::ranges::all_of(c.list(field.name), is_whole);
    });
  };
  for (const std::string& value : type->drawn_values()) {
    const auto has_it = [=, name = type->name](const Case& c) {
      return c.word(name) == value && has_whole_vectors(c);
    };
    const std::string pin = type->name + "=" + value;
    edges
        .emplace_back("whole vectors, with " + pin, fmt::format("{},{}=true", pin, kAligned),
                      has_it)
        .is_own = true;
  }
}

/// An op's own edges lead to its rarer paths, where the fill would seldom have infinities or NaN.
void add_spiked_edges(Edges& edges, const Family& family, const Fields& fields) {
  const auto fill = std::ranges::find(fields, "fill", &Field::name);
  if (fill == fields.end() || std::ranges::count(fill->choices, "spiked") == 0) return;
  for (const Edge& own : family.edges) {
    if (own.pins.contains("fill")) continue;
    Edge& spiked = edges.emplace_back(own.name + ", spiked", "", [&own](const Case& c) {
      return c.word("fill") == "spiked" && own.reached_by(c);
    });
    spiked.pins = own.pins;
    spiked.pins["fill"] = "spiked";
  }
}

Edges derived_edges(const Family& family) {
  const Fields& fields = family_fields(family.name);
  const std::vector<Attribute>& attributes = find_op(family.name).attributes;
  Edges edges;
  for (const Field& field : fields) {
    if (field.role == Field::Role::size) add_size_edges(edges, field);
    if (field.role == Field::Role::rank) add_axis_edges(edges, field, fields);
    add_value_edges(
        edges, field,
        field.name == "warm" || std::ranges::count(attributes, field.name, &Attribute::name) > 0);
  }
  if (const auto list = std::ranges::find_if(fields, is_list); list != fields.end())
    add_list_edges(edges, list->name, family.most_members);
  for (const Edge& own : family.edges) edges.emplace_back(own).is_own = true;
  add_aligned_edges(edges, fields);
  add_spiked_edges(edges, family, fields);
  for (Edge& edge : edges) {
    for (const Field& field : fields) {
      const auto pin = edge.pins.find(field.name);
      if (pin != edge.pins.end() && field.needs_opt_in(pin->second)) edge.opt_ins.insert(*pin);
    }
  }
  return edges;
}

}  // namespace

Edge::Edge(std::string name, const std::string& pins, Test test)
    : name(std::move(name)),
      pins(pins.empty() ? Settings() : parse_settings(split(pins, ','))),
      reached_by(std::move(test)) {
  if (reached_by) return;
  reached_by = [wanted = this->pins](const Case& c) {
    return std::ranges::all_of(wanted, [&](auto& pin) { return c.word(pin.first) == pin.second; });
  };
}

const Edges& edges_of_family(const std::string& op) {
  static std::mutex mutex;
  static std::map<std::string, Edges> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(op); found != known.end()) return found->second;
  return known[op] = derived_edges(find_family(op));
}

}  // namespace kcts
