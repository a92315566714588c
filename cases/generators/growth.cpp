#include "cases/generators/growth.hpp"

#include <numeric>

namespace kcts {
namespace {

/// The width of a matrix that is long the other way.
constexpr Index kWide = 256;
/// A size that cannot be this long is slow to build or to run, so it stays at kWide or kMany.
constexpr Index kLong = 2 * kWalked;
constexpr Index kMany = 259;
/// No GPU holds more.
constexpr Index kMostBytes = Index{1} << 38;

Index size_along(const Case& c, const Dimension& dimension) {
  if (!dimension.is_members) return c.list(dimension.name).front();
  const auto list = std::ranges::find(fields_of(c.op()), Attribute::Type::list, &Attribute::type);
  return std::ssize(c.list(list->name));
}

Index elements_of(const Case& c, const std::string& operand) {
  const OperandSizes sizes = operand_sizes(c);
  return sizes.contains(operand) ? sizes.at(operand).elements : 0;
}

bool is_largest(const Case& c, const std::string& operand) {
  const OperandSizes sizes = operand_sizes(c);
  return sizes.contains(operand) && std::ranges::all_of(sizes, [&](const auto& other) {
           return other.second.elements <= 4 * sizes.at(operand).elements;
         });
}

Built build(const Case& c) {
  OperandSizes sizes;
  try {
    const Problem problem(c);
    const auto add = [&](const std::string& name, const Tensor& tensor) {
      const OperandSize size = {tensor.size(), format_of(tensor.dtype()).bytes, tensor.rank(),
                                problem.layout(name).is_dense()};
      OperandSize& known = sizes.try_emplace(list_of(name), size).first->second;
      if (size.elements > known.elements) known = size;
    };
    for (const auto& [name, tensor] : problem.call().inputs) add(name, tensor);
    for (const Answer& answer : problem.answers()) add(answer.name, answer.value);
    return problem.bytes() > kMostBytes ? Built() : Built{sizes, size_of(problem)};
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

Built built(const Case& c) {
  thread_local std::map<std::string, Built> recent;
  if (recent.size() > 256) recent.clear();
  const auto [entry, is_new] = recent.try_emplace(c.with({{"brief", "false"}}).text());
  if (is_new) entry->second = build(c);
  return entry->second;
}

std::vector<Dimension> dimensions_of(const Family& family) {
  std::vector<Dimension> dimensions;
  for (const Field& field : family.shape) {
    if (field.role == Field::Role::size)
      dimensions.push_back({field.name, field.sizing.reach, field.sizing.is_width});
  }
  if (std::ranges::count(family.shape, Attribute::Type::list, &Field::type) > 0)
    dimensions.push_back({.name = kMembers, .reach = family.most_members, .is_members = true});
  return dimensions;
}

Case Growth::resized(const Case& c, const Dimension& dimension, Index size) const {
  Settings changes;
  for (const Attribute& field : case_space(c.op()).sizes()) {
    const bool is_list = field.type == Attribute::Type::list;
    if (dimension.is_members ? !is_list : field.name != dimension.name) continue;
    const std::vector<Index> now = c.list(field.name);
    changes[field.name] = !is_list               ? std::to_string(size)
                          : dimension.is_members ? fmt::format("{}x{}", now.front(), size)
                                                 : fmt::format("{}x{}", size, now.size());
  }
  return constraints_.with_sizes_inside(c, changes);
}

std::optional<Case> Growth::stretched(const Case& start, const Dimension& dimension,
                                      Index size) const {
  if (size > dimension.reach) return std::nullopt;
  Case c = resized(start, dimension, size);
  for (const Dimension& other : dimensions_) {
    if (size >= kWalked && other.name != dimension.name) c = resized(c, other, 1);
  }
  if (size_along(c, dimension) < size || built(c).size.elements < size) return std::nullopt;
  // The emulator would run all of a case that is not large, which takes longer than a sample.
  for (const Dimension& other : dimensions_) {
    if (other.name == dimension.name || other.is_members) continue;
    for (const Index wanted : {7, 19, 46}) {
      if (built(c).size.is_large()) return c;
      const Case wider = resized(c, other, std::min(other.reach, wanted));
      if (size_along(wider, other) > size_along(c, other) && !operand_sizes(wider).empty())
        c = wider;
    }
  }
  return c;
}

std::optional<Case> Growth::grown(const Case& start, const std::string& operand, Span span,
                                  size_t turn) const {
  const Index now = elements_of(start, operand);
  std::vector<Dimension> order;
  // Building a large case may take long, so small ones first tell whether it is worth trying.
  auto most = static_cast<double>(now);
  for (Dimension dimension : dimensions_) {
    if (dimension.reach < kLong)
      dimension.reach = std::min(dimension.reach, dimension.is_width ? kWide : kMany);
    const Case probe = resized(start, dimension, std::min(dimension.reach, kWide));
    const Index elements = elements_of(probe, operand);
    if (elements <= now) continue;
    order.push_back(dimension);
    most *= static_cast<double>(elements) / now * dimension.reach / size_along(probe, dimension);
  }
  if (2 * most < static_cast<double>(span.least)) return std::nullopt;
  for (size_t attempt = 0; attempt < order.size(); ++attempt) {
    std::vector<Dimension> turned = order;
    const auto first = static_cast<Index>((turn + attempt) % order.size());
    std::rotate(turned.begin(), turned.begin() + first, turned.end());
    if (std::optional<Case> c = grown_in_order(start, operand, span, turned)) return c;
  }
  return std::nullopt;
}

/// The first dimension grows as far as it must or may, and then the next.
std::optional<Case> Growth::grown_in_order(Case c, const std::string& operand, Span span,
                                           const std::vector<Dimension>& order) const {
  for (const Dimension& dimension : std::span(order).subspan(1)) {
    if (!dimension.is_width) continue;
    const Case wider = resized(c, dimension, std::min(dimension.reach, kWide));
    if (is_largest(wider, operand)) c = wider;
  }
  for (const Dimension& dimension : order) {
    // An operand grows about in proportion to a size, but not exactly: it is rounded to blocks.
    const Index small = size_along(c, dimension);
    const Index base = elements_of(c, operand);
    Case next = resized(c, dimension, std::min(dimension.reach, small + 4 * kWide));
    Index aim = span.best;
    for (int round = 0; round < 4; ++round) {
      const Index size = size_along(next, dimension);
      const Index elements = elements_of(next, operand);
      if (span.holds(elements)) return next;
      if (elements <= base) return std::nullopt;
      if (elements < span.least) c = next;
      if (round > 0 && elements > span.most) aim = (aim + span.least) / 2;
      const auto wanted =
          small + static_cast<__int128_t>(aim - base) * (size - small) / (elements - base);
      next =
          resized(c, dimension, static_cast<Index>(std::min<__int128_t>(wanted, dimension.reach)));
      if (size_along(next, dimension) == size) break;
    }
  }
  return std::nullopt;
}

}  // namespace kcts
