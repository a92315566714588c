// The defects that a profile can give an emulated chip. emulator/defects acts them out.
#pragma once

#include "arch/architectures.hpp"

namespace kcts {

std::vector<std::string> defect_names();

/// What a chip needs, and `arch` lacks, for its defect to show. Empty if nothing.
std::string lacking_for_defect(const Architecture& arch);

}  // namespace kcts
