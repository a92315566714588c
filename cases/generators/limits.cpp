#include "cases/generators/limits.hpp"

#include <set>

#include "cases/families/case_space.hpp"
#include "cases/generators/growth.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

using When = LargeCase::When;

constexpr Index kTwoTo31 = Index{1} << 31;
constexpr Index kTwoTo32 = Index{1} << 32;
/// NVIDIA allows 65535 blocks in y and z.
constexpr Index kPastGridY = 65537;
/// That many blocks of 4096 elements, and 2^32 threads at 16 an element.
constexpr Index kPastAnyTile = 4097 * kPastGridY;

/// Code may switch to 64 bits at the wrong limit, so each range between two of them needs a case.
struct Window {
  Index limit;
  bool in_bytes;
  bool is_under;               // just under the limit, where one more step of a loop overflows
  const char* strided_layout;  // of the second case, if there is one
};
constexpr std::array<Window, 6> kWindows = {{{kTwoTo32, false, false, "strided"},
                                             {kTwoTo31, false, false, "odd"},
                                             {kTwoTo32, true, false, "padded"},
                                             {kTwoTo31, true, false, "padded"},
                                             {kTwoTo32, false, true, nullptr},
                                             {kTwoTo31, false, true, nullptr}}};

Span elements_in(const Window& window, int width) {
  const Index limit = window.limit / (window.in_bytes ? width : 1);
  // Far enough over that whole rows and blocks lie beyond the limit.
  return window.is_under ? Span{limit - limit / 64, limit - 1, limit - 1}
                         : Span{limit + limit / 128, limit + limit / 64, 2 * limit - 1};
}

Case briefly(const Case& c) { return c.with({{"brief", "true"}}); }

/// How much a start contributes.
enum class Share : uint8_t {
  all,
  widest,   // the largest cases again, as it may choose other kernels, and what is still missing
  glance,   // each operand past 2^31 elements, briefly
  missing,  // only what earlier starts could not reach
};

class LimitSearch {
 public:
  explicit LimitSearch(const Family& family)
      : fields_(family_fields(family.name)), dimensions_(dimensions_of(family)) {}

  /// `start` meets the constraints, and the sizes in `held` do not grow.
  void cover_from(const Case& start, const Constraints& constraints, const Settings& held,
                  Share share) {
    constraints_ = constraints;
    std::vector<Dimension> free = dimensions_;
    std::erase_if(free, [&](const Dimension& d) { return held.contains(d.name); });
    const Growth growth(free, constraints_);
    const size_t own = share == Share::missing ? 0 : found_.size();
    if (share == Share::glance) return glance(growth, start);
    for (const auto& [operand, size] : operand_sizes(start)) {
      for (const Window& window : kWindows) {
        const bool is_widest = &window == kWindows.data();
        cover(growth, start, operand, window, false, is_widest ? own : 0);
        if (window.strided_layout != nullptr) cover(growth, start, operand, window, true, 0);
      }
    }
    for (const Dimension& dimension : free) stretch(growth, start, dimension, share);
    if (share != Share::all) return;
    fill_planes(growth, start, free);
    fill_blocks(growth, start, free);
    spread_far(start);
  }

  [[nodiscard]] LargeCases cases() const {
    LargeCases all;
    for (const Found& found : found_) all.push_back(found.large);
    return all;
  }

 private:
  struct Found {
    LargeCase large;
    OperandSizes operands;
  };

  void keep(const Case& c, When when) {
    const std::string text = c.text();
    // A GPU runs a whole case, so its gate takes only those that fit in a small card.
    if (when == When::every_gate && built(c).size.bytes > Index{1} << 28) when = When::sampled_gate;
    found_.push_back({{text.substr(text.rfind(':') + 1), when}, operand_sizes(c)});
  }

  void glance(const Growth& growth, const Case& start) {
    const size_t own = found_.size();
    for (const auto& [operand, size] : operand_sizes(start)) {
      const auto is_past = [&, &name = operand](const Found& found) {
        return found.operands.contains(name) && found.operands.at(name).elements > kTwoTo31;
      };
      if (std::any_of(found_.begin() + static_cast<Index>(own), found_.end(), is_past)) continue;
      if (const auto c = growth.grown(start, operand, elements_in(kWindows[1], size.width), 0))
        keep(briefly(*c), When::emulated);
    }
  }

  void stretch(const Growth& growth, const Case& start, const Dimension& dimension, Share share) {
    const auto stretched = [&](Index size) {
      Index& reached = reached_[dimension.name];
      auto c = share == Share::missing && reached >= size
                   ? std::nullopt
                   : growth.stretched(start, dimension, size);
      if (c) reached = std::max(reached, size);
      return c;
    };
    const bool can_be_long = dimension.reach > 2 * kPastGridY;
    const auto longest =
        can_be_long ? stretched(std::min(kPastAnyTile, dimension.reach)) : std::nullopt;
    // These are for the limits of a launch, so the emulator need not finish their blocks.
    if (longest) keep(briefly(*longest), When::sampled_gate);
    if (longest && share != Share::all) return;
    const auto dense = stretched(kPastGridY);
    if (!dense) return;
    keep(*dense, When::every_gate);
    const Case strided = laid_out(*dense, {"odd", "padded", "transposed", "strided"});
    if (share == Share::all && !dimension.is_members && strided.all() != dense->all())
      keep(briefly(strided), When::every_gate);
  }

  /// Adds a case in which the operand is in the window, unless one from number `since` on has it.
  void cover(const Growth& growth, const Case& start, const std::string& operand,
             const Window& window, bool is_strided, size_t since) {
    const auto is_about = [&](const Field& f) {
      return f.role == Field::Role::layout && f.covers(operand);
    };
    if (is_strided && std::ranges::none_of(fields_, is_about)) return;
    const auto is_inside = [&](const OperandSizes& sizes) {
      const auto size = sizes.find(operand);
      return size != sizes.end() && size->second.is_dense != is_strided &&
             elements_in(window, size->second.width).holds(size->second.elements);
    };
    if (std::any_of(found_.begin() + static_cast<Index>(since), found_.end(),
                    [&](const Found& found) { return is_inside(found.operands); })) {
      return;
    }
    const OperandSize size = operand_sizes(start).at(operand);
    const Case wide =
        laid_out(start, !is_strided ? Names{"dense"}
                                    : Names{size.rank < 2 ? "strided" : window.strided_layout,
                                            "padded", "odd", "transposed", "padded_t", "strided"});
    // Products of i32 indices overflow most easily, but such indices cannot reach everything.
    const Case narrow = preferring(
        wide, {"i32"}, [](const Field& field) { return field.choices == names_of(kIndexTypes); });
    for (const Case& small : {narrow, wide}) {
      const OperandSizes sizes = operand_sizes(small);
      if (!sizes.contains(operand)) continue;
      const Span span = elements_in(window, sizes.at(operand).width);
      const std::optional<Case> c =
          growth.grown(small, operand, span, turns_.at(is_strided ? 1 : 0));
      if (!c || !is_inside(operand_sizes(*c))) continue;
      ++turns_.at(is_strided ? 1 : 0);
      // With billions of short rows, even the few blocks of a sample would take seconds.
      return keep(built(*c).size.work > 64 * kTwoTo32 ? briefly(*c) : *c, When::sampled_gate);
    }
  }

  /// `c`, with the first of `values` that the constraints allow in each field that `is_meant`.
  template <class IsMeant>
  [[nodiscard]] Case preferring(Case c, const Names& values, IsMeant is_meant) const {
    for (const Field& field : fields_) {
      for (auto value = values.begin(); is_meant(field) && value != values.end(); ++value) {
        if (std::ranges::count(field.choices, *value) == 0) continue;
        const Case changed = c.with({{field.name, *value}});
        if (!constraints_.hold_for(changed)) continue;
        c = changed;
        break;
      }
    }
    return c;
  }

  [[nodiscard]] Case laid_out(const Case& c, const Names& layouts) const {
    return preferring(c, layouts, [](const Field& f) { return f.role == Field::Role::layout; });
  }

  /// A grid with a size on each of two axes has too many threads, though neither alone would.
  void fill_planes(const Growth& growth, const Case& start, std::span<const Dimension> free) {
    for (size_t i = 0; i < free.size() && !free[i].is_members; ++i) {
      const auto tall = growth.stretched(start, free[i], kPastGridY);
      for (size_t j = 0; tall && j < i; ++j) {
        if (const auto c = growth.stretched(*tall, free[j], kPastGridY))
          keep(briefly(*c), When::launch);
      }
    }
  }

  /// So has one with a block for each row, once the rows are wide enough to need whole blocks.
  void fill_blocks(const Growth& growth, const Case& start, std::span<const Dimension> free) {
    constexpr Index kPastWholeBlocks = kTwoTo32 / 1024 + 1;
    for (const Dimension& width : free) {
      for (const Dimension& rows : free) {
        if (!width.is_width || &rows == &width || rows.is_members) continue;
        for (const Index vector : {8, 4, 2}) {  // the elements of a thread
          const auto tall = growth.stretched(start, rows, kPastWholeBlocks);
          const auto c = tall ? growth.stretched(*tall, width, 1024 * vector) : std::nullopt;
          if (!c) continue;
          keep(briefly(*c), When::emulated);
          break;
        }
      }
    }
  }

  /// Few elements, far apart. This also reaches the operands that can never be large.
  void spread_far(const Case& start) {
    for (const Field& field : fields_) {
      if (field.name == "spaced") space_far(start, field);
      if (field.role != Field::Role::layout) continue;
      for (const std::string& layout : kFarLayouts) {
        if (std::ranges::count(field.choices, layout) == 0) continue;
        const Case c = start.with({{field.name, layout}});
        const auto has_that_axis = [&](const auto& entry) {
          return field.covers(entry.first) && entry.second.rank >= (layout == "far" ? 1 : 2);
        };
        if (constraints_.hold_for(c) && std::ranges::any_of(operand_sizes(c), has_that_axis))
          keep(c, When::sampled_gate);
      }
    }
  }

  void space_far(Case start, const Field& spaced) {
    for (const Field& field : fields_) {  // some have an element for each member
      if (field.type == Attribute::Type::list)
        start = start.with(
            {{field.name, list_text(joined(start.list(field.name), start.list(field.name)))}});
    }
    for (const std::string& operand : std::span(spaced.choices).subspan(1)) {
      if (find_op(start.op()).find(operand)->is_inline) continue;  // programs have it on the host
      const Case c = start.with({{spaced.name, operand}, {"spacing", "far"}});
      if (constraints_.hold_for(c) && !operand_sizes(c).empty()) keep(c, When::sampled_gate);
    }
  }

  const Fields& fields_;
  std::vector<Dimension> dimensions_;
  Constraints constraints_;
  std::map<std::string, Index> reached_;  // by each dimension
  std::vector<Found> found_;
  /// The dimensions take turns at being the long one, in dense cases and in strided ones.
  std::array<size_t, 2> turns_{};
};

/// Small sizes, and data that shows faults and takes little room, unless `held` says otherwise.
Case start_of(const std::string& op, Settings held) {
  for (const Field& field : family_fields(op)) {
    if (field.role == Field::Role::size) held.emplace(field.name, "3");
    if (field.role == Field::Role::type && field.fallback == "f32" &&
        std::ranges::count(field.choices, "f16") > 0)
      held.emplace(field.name, "f16");
    if (!field.favourite.empty()) held.emplace(field.name, field.favourite);
    if (field.fallback.empty()) held.emplace(field.name, field.drawn_values().back());
  }
  return Case(op, held).with({});
}

/// `c` with each of those fields changed by `other`, if that leaves it valid and offered.
Case with_others(Case c, const Constraints& constraints,
                 const std::function<std::string(const Field&, const std::string&)>& other) {
  for (const Field& field : family_fields(c.op())) {
    const Case changed = c.with({{field.name, other(field, c.word(field.name))}});
    if (constraints.hold_for(changed) && is_valid(changed)) c = changed;
  }
  return c;
}

/// Other attributes may need other kernels, and scratch tensors, which no layout can spread out. So
/// may axes that cannot be folded into two.
std::vector<Case> starts_beside(const Case& start, const Constraints& constraints) {
  const std::vector<Attribute>& attributes = find_op(start.op()).attributes;
  const auto next_choice = [&](const Field& field, const std::string& now) {
    if (field.type != Attribute::Type::choice || field.is_opt_in ||
        std::ranges::count(attributes, field.name, &Attribute::name) == 0) {
      return now;
    }
    const Names values = field.drawn_values();
    return values[(std::ranges::find(values, now) - values.begin() + 1) % values.size()];
  };
  const auto unfolded = [](const Field& field, const std::string& now) -> std::string {
    const char* wanted = field.role == Field::Role::rank ? "3" : "sliced";
    return std::ranges::count(field.choices, wanted) > 0 ? wanted : now;
  };
  std::vector<Case> starts = {with_others(start, constraints, next_choice)};
  if (std::ranges::count(family_fields(start.op()), Field::Role::rank, &Field::role) > 0)
    starts.push_back(with_others(start, constraints, unfolded));
  return starts;
}

}  // namespace

LargeCases large_cases(const std::string& op, const std::string& constraints) {
  const Family& family = find_family(op);
  const std::vector<Constraints> alternatives = Constraints(op, constraints).alternatives();
  LimitSearch search(family);
  std::set<std::string> starts;
  for (const std::string& fields : family.limits) {
    const Settings held = fields.empty() ? Settings() : parse_settings(split(fields, ','));
    const Case wanted = start_of(op, held);
    std::vector<Constraints> in_order = alternatives;
    std::stable_partition(in_order.begin(), in_order.end(),
                          [&](auto& one) { return one.hold_for(wanted); });
    Share share = starts.empty() ? Share::all : Share::widest;
    for (const Constraints& alternative : in_order) {
      const Case start = alternative.moved_inside(wanted);
      if (!alternative.hold_for(start) || !is_valid(start)) continue;
      const bool is_new = starts.insert(start.text()).second;
      search.cover_from(start, alternative, held, is_new ? share : Share::missing);
      for (const Case& other :
           share == Share::all ? starts_beside(start, alternative) : std::vector<Case>()) {
        if (other.all() != start.all()) search.cover_from(other, alternative, held, Share::glance);
      }
      if (is_new) share = Share::missing;
    }
  }
  return joined(family.large, search.cases());
}

}  // namespace kcts
