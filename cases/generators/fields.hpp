// RapidCheck generators of one field's value. None uses gen::exec, whose thread-locals would keep
// Debian's RapidCheck out of a shared library.
#pragma once

#include <rapidcheck.h>

#include "cases/families/draw.hpp"

namespace kcts::gen {

template <class T>
T sample(const rc::Gen<T>& gen, rc::Random& random) {
  return gen(random.split(), rc::kNominalSize).value();
}

/// Both ends are included.
rc::Gen<Index> between(Index least, Index most);

/// A size up to about `most`: often 0, 1, or beside a multiple of a vector, a wave, a block or one
/// of `units`.
rc::Gen<Index> size(Index most, std::vector<Index> units);

/// How many members a list has, as the lengths of a few runs of equal members. That keeps the text
/// of a long list short.
rc::Gen<std::vector<Index>> runs_of(rc::Gen<Index> members);
rc::Gen<Index> member_count(Index most);

/// Any field but a size. A case that aims at an edge takes the values that show faults best.
rc::Gen<std::string> value_of(const Field& field, const Traits& traits, bool is_aimed);

}  // namespace kcts::gen
