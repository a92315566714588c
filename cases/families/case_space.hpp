#pragma once

#include <span>

#include "cases/families/family.hpp"

namespace kcts {

/// What is known of a valid case before any element is computed. Problem defines each.
struct CaseSize {
  Index elements = 0;
  Index work = 0;
  Index bytes = 0;
  Index traffic = 0;
  double flops = 0;

  [[nodiscard]] bool is_large() const { return work > kLargeWork; }
};

CaseSize size_of(const Problem& problem);

/// All that parsing, planning, shrinking and reporting need of an op's cases. It holds no tensors
/// and no reference, so it can stand for an op that only another process defines.
struct CaseSpace {
  std::string name;
  std::vector<Attribute> fields;  // in the order of the text
  size_t size_count;              // of the fields, which start with the sizes
  /// As draw_case.
  std::function<Case(uint64_t seed, Index index, const Wish&)> draw;
  /// Refuses a case that breaks the op's contract.
  std::function<CaseSize(const Case&)> measure;
  Edges edges;
  /// As large_cases. It is given the text of an implementation's constraints.
  std::function<LargeCases(const std::string& constraints)> large;

  [[nodiscard]] std::span<const Attribute> sizes() const {
    return std::span(fields).first(size_count);
  }
};

/// The one that was added to registry<CaseSpace>, or else that of the op's Family and Op.
const CaseSpace& case_space(const std::string& op);

inline CaseSize measure(const Case& c) { return case_space(c.op()).measure(c); }

/// As matching_names, among the ops that have a case space now. Those of the basics tier
/// count only if a glob starts with their prefix.
std::vector<std::string> ops_with_cases(const std::vector<std::string>& globs = {});

}  // namespace kcts
