// The one place where generators meet RapidCheck.
#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>
#include <rapidcheck/gen/Exec.h>
#include <rapidcheck/gen/Numeric.h>

#include "cases/families/family.hpp"
#include "support/mix.hpp"

namespace kcts {

Case draw_case(const std::string& op, uint64_t seed, Index index, Index budget,
               const std::optional<Traits>& traits) {
  const auto generator = rc::gen::exec([&] {
    // inRange scales with RapidCheck's size. At the nominal size, it is whole.
    Draw draw(op, budget, traits,
              [](Index least, Index most) { return *rc::gen::inRange(least, most + 1); });
    find_family(op).draw(draw);
    return draw.finish().text();
  });
  return Case::parse(
      generator(rc::Random(mix(stream_key(seed, op), index)), rc::kNominalSize).value());
}

}  // namespace kcts
