#pragma once

#include <kcts/plugin.h>

#include "cases/text/case.hpp"

namespace kcts {

/// The attributes to hand to an implementation: all but the opt-in ones that its constraints do not
/// name, even by a preset. Throws Unsupported for an opt-in value that it has not declared.
Settings attributes_known_to(const kcts_plugin& plugin, const Case& c,
                             const Attributes& attributes);

}  // namespace kcts
