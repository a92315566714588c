#pragma once

#include "runners/engine/worker/messages.hpp"

namespace kcts {

/// A digest of an implementation's code, which does not depend on where that is kept.
std::string code_digest(const std::string& implementation, const message::LoadedCode& loaded);

/// Of the sources that this program was built from.
extern const char* const kSourceDigest;

}  // namespace kcts
