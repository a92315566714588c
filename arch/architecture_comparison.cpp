// Compares architectures: which has the narrowest accumulator, and how one departs from the table.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "arch/architectures.hpp"

namespace kcts {
namespace {

constexpr const char* kUnnamed = "an unknown architecture";

/// What each term adds to the relative bound of tolerances/bounds/bound.cpp.
double loss_per_term(const Accumulator& unit) {
  const auto block = static_cast<double>(unit.block);
  return std::ldexp(1 + 3 / block, -static_cast<int>(unit.alignment_bits)) +
         std::ldexp(1 / block, -static_cast<int>(unit.sum_bits));
}

/// A unit whose limits admit the results of all of `units`.
Accumulator narrowest(const std::vector<Accumulator>& units) {
  // Of two that lose as much, one that rounds has the wider limits, as it errs both ways.
  Accumulator worst = *std::max_element(units.begin(), units.end(), [](auto& a, auto& b) {
    return std::pair(loss_per_term(a), !a.truncates) < std::pair(loss_per_term(b), !b.truncates);
  });
  worst.known &= std::count(units.begin(), units.end(), worst) == std::ssize(units);
  for (const Accumulator& unit : units) {
    worst.flushes_subnormals |= unit.flushes_subnormals;
    worst.exact &= unit.exact;
  }
  return worst;
}

bool is_narrower(const Accumulator& unit, const Accumulator& other) {
  return unit.alignment_bits < other.alignment_bits || unit.sum_bits < other.sum_bits ||
         (!unit.adds_in_f32() && loss_per_term(unit) > loss_per_term(other));
}

std::string widths_of(const Accumulator& unit) {
  return fmt::format("{} bits of alignment and {} of sum in blocks of {}", unit.alignment_bits,
                     unit.sum_bits, unit.block);
}

Properties limits_and_properties(const Architecture& arch) {
  Properties all = properties_of(arch);
  if (arch.max_total_threads != Architecture::kNoLimit)
    all.emplace_back("max_total_threads", std::to_string(arch.max_total_threads));
  return all;
}

}  // namespace

std::vector<std::string> departures_of(const Architecture& arch) {
  const Architectures built_in;
  std::vector<std::string> phrases;
  if (built_in.all().contains(arch.name)) {
    const Properties listed = limits_and_properties(built_in.find(arch.name));
    const std::map<std::string, std::string> table(listed.begin(), listed.end());
    for (const auto& [key, value] : limits_and_properties(arch)) {
      const auto entry = table.find(key);
      // An accumulator that the table does not know contradicts nothing.
      if (entry == table.end() ? key.starts_with("accumulator.") : entry->second == value) continue;
      phrases.push_back(fmt::format("{} has {} = {}, where the built-in table has {}", arch.name,
                                    key, value, entry == table.end() ? "none" : entry->second));
    }
  }
  const Architecture least = built_in.unlisted(arch.name, "cpu");
  for (const auto& [key, unit] : {std::pair{"fp8", &Architecture::fp8_accumulator},
                                  std::pair{"b16", &Architecture::b16_accumulator}}) {
    if (!is_narrower(arch.*unit, least.*unit)) continue;
    phrases.push_back(
        fmt::format("{}'s accumulator.{} has {}, which is narrower than all known ones ({})",
                    arch.name, key, widths_of(arch.*unit), widths_of(least.*unit)));
  }
  return phrases;
}

std::vector<std::string> Architectures::departures(const std::string& name) const {
  std::vector<std::string> phrases;
  for (const std::string& profiled : profiled_) {
    if (!name.empty() && name != kUnnamed && canonical(name) != profiled) continue;
    const std::vector<std::string> own = departures_of(entries_.at(profiled));
    phrases.insert(phrases.end(), own.begin(), own.end());
  }
  return phrases;
}

Architecture Architectures::unnamed(const std::string& fp8) const {
  std::vector<const Architecture*> candidates;
  for (const auto& [name, arch] : entries_) {
    if (arch.vendor != "cpu" && (fp8 == "none" || arch.fp8 == fp8)) candidates.push_back(&arch);
  }
  if (candidates.size() == 1) return *candidates.front();
  std::vector<Accumulator> fp8_units;
  std::vector<Accumulator> b16_units;
  for (const Architecture* arch : candidates) {
    if (arch->fp8 != "none") fp8_units.push_back(arch->fp8_accumulator);
    b16_units.push_back(arch->b16_accumulator);
  }
  Architecture any = unlisted(kUnnamed, "cpu");
  if (!fp8_units.empty()) any.fp8_accumulator = narrowest(fp8_units);
  if (!b16_units.empty()) any.b16_accumulator = narrowest(b16_units);
  return any;
}

}  // namespace kcts
