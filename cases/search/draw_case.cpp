// The one place where generators meet RapidCheck.
#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/gen/Numeric.h>

#include "cases/families/family.hpp"
#include "support/mix.hpp"

namespace kcts {

Case draw_case(const std::string& op, uint64_t seed, Index index, Index budget,
               const std::optional<Traits>& traits) {
  // Not gen::exec, whose thread-locals keep Debian's RapidCheck out of a shared library.
  rc::Random random(mix(stream_key(seed, op), index));
  Draw draw(op, budget, traits, [&](Index least, Index most) {
    // inRange scales with RapidCheck's size. At the nominal size, it is whole.
    return rc::gen::inRange(least, most + 1)(random.split(), rc::kNominalSize).value();
  });
  find_family(op).draw(draw);
  try {
    return draw.finish();
  } catch (const InputError& error) {
    refuse("the generator of {} gave a field a bad value: {}", op, error.what());
  }
}

}  // namespace kcts
