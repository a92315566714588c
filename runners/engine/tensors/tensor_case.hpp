// Cases whose inputs are in a file.
#pragma once

#include "cases/tensors/given.hpp"

namespace kcts {

/// The case that runs a file's tensors, which are then at hand. `words` are attributes, inline
/// inputs and other fields. A dump that has not been changed gives the case that it came from, with
/// its strides, and needs no `op`. Refuses tensors that break the op's contract.
Case case_of_file(const std::string& op, const Settings& words, const TensorSource& source);

/// Has a case's tensors at hand, from the first of `places` that has them: a file, a dump, or a
/// folder of files that are named by their digests. Refuses a file that is missing or has changed.
void find_tensors(const Case& c, const std::vector<std::string>& places,
                  const std::vector<std::string>& names = {});

/// For a worker, whose supervisor has found them.
void take_tensors(const Case& c, const TensorSource& source);

/// The same call, as a case whose tensors need no cuts, and no inputs besides.
Case uncut(const Case& c);

/// The file of a folder that has the tensors of this digest.
std::string saved_tensors_path(const std::string& folder, const std::string& digest);
/// Whether the SHA-256 of the file's bytes is `digest`.
bool has_digest(const std::string& path, const std::string& digest);

/// `path` itself or, if it is the folder of a dump, its file of inputs.
std::string inputs_path(const std::string& path);

}  // namespace kcts
