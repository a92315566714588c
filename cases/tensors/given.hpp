// Real tensors. A case names them by their digest, so its text is the same wherever they are kept.
// Whoever reads them from a file gives them to the process, and cases then find them here.
#pragma once

#include "cases/text/case.hpp"

namespace kcts {

/// Where an op's inputs are.
struct TensorSource {
  std::string path;
  std::vector<std::string> names = {};  // as `x=NAME`, for operands that have others in the file
};

/// The fields of a case of real tensors, but for `tensors`, `cuts` and inputs that are given
/// inline.
std::vector<Attribute> fields_with_tensors(const std::string& op);

void give_tensors(const std::string& digest, TensorSource source, Tensors inputs);
/// True, too, for a generated case, which needs none.
bool are_tensors_given(const Case& c);
/// It has no path for a generated case. This and call_of refuse tensors that have not been given.
TensorSource source_of(const Case& c);
/// The tensors and attributes, after the case's cuts.
Call call_of(const Case& c);

/// The options with which a replay finds all the tensors that have been given, each after a space.
/// `quote` makes an argument of a path.
std::string tensor_options(std::string (*quote)(const std::string&));

/// Where a corpus keeps its tensors, beside itself, each file under its digest.
inline constexpr const char* kTensorFolder = "kcts-tensors";

}  // namespace kcts
