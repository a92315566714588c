#include "cases/generators/cases.hpp"

#include "cases/families/family.hpp"
#include "cases/generators/fields.hpp"
#include "cases/search/shrink.hpp"
#include "support/mix.hpp"

namespace kcts {
namespace {

const Edge& edge_for(const std::string& op, const Wish& wish) {
  static const Edge kAnywhere("", "");
  const Edges& edges = edges_of_family(op);
  const auto found = std::ranges::find(edges, wish.edge, &Edge::name);
  return found == edges.end() ? kAnywhere : *found;
}

/// Each field is right, but together they may break the contract, as a cast from a type to itself.
rc::Gen<Case> proposals(const std::string& op, const Wish& wish) {
  return [=](rc::Random random, int /*size*/) {
    Draw draw(op, wish, edge_for(op, wish).pins, random);
    try {
      if (const auto tie = find_family(op).draw) tie(draw);
      return rc::shrinkable::just(draw.finish());
    } catch (const InputError& error) {
      refuse("the generator of {} gave a field a bad value: {}", op, error.what());
    }
  };
}

}  // namespace

rc::Gen<Case> gen::cases(const std::string& op, const Wish& wish) {
  const auto is_wanted = [&edge = edge_for(op, wish)](const Case& c) {
    return edge.reached_by(c) && is_valid(c);
  };
  return rc::gen::shrink(rc::gen::suchThat(proposals(op, wish), is_wanted),
                         [](const Case& c) { return rc::seq::fromContainer(simpler_cases(c)); });
}

Case draw_case(const std::string& op, uint64_t seed, Index index, const Wish& wish) {
  rc::Random random(mix(stream_key(seed, op), index));
  try {
    return gen::sample(gen::cases(op, wish), random);
  } catch (const rc::GenerationFailure&) {
    if (!wish.edge.empty()) return draw_case(op, seed, index, {wish.budget, wish.traits});
    Case c = gen::sample(proposals(op, wish), random);
    require_valid(c);  // says what is wrong with the family
    return c;
  }
}

}  // namespace kcts
