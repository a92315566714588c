#include <cmath>
#include <unordered_map>

#include "reference/contracts/latitude.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

Signature signature() {
  const char* cache = "[C, B, H, D]";
  const char* scale = "[] | [1] | [H]";
  Attribute recipe = Attribute::choice("recipe", {"divide", "reciprocal", "any"},
                                       "x / scale, x * (1 / scale), or an approximate quotient");
  recipe.when_checking = "any";
  return {.name = "kv_cache_store",
          .summary = "Quantizes keys and values to FP8, into the slots of a paged cache.",
          .inputs = {{"key", "[T, H, D]", kWideFloats, "each token's heads"},
                     {"value", "[T, H, D]", "key", "likewise"},
                     {"key_cache", cache, kFp8, "C blocks of B slots"},
                     {"value_cache", cache, "key_cache", "likewise"},
                     {"slot_mapping", "[N]", kIndexTypes,
                      "the slots of the first N tokens; negative to skip one"},
                     {"k_scale", scale, DType::f32, "for all keys, or for each head"},
                     {"v_scale", scale, DType::f32, "likewise for the values"}},
          .outputs = {{"key_cache_out", cache, "key_cache", "with the keys stored"},
                      {"value_cache_out", cache, "key_cache", "with the values stored"}},
          .attributes = {recipe}};
}

using TokenOfSlot = std::unordered_map<Index, Index>;

TokenOfSlot checked_slots(const Tensor& mapping, Index tokens, Index slots) {
  require(mapping.size() <= tokens, "'slot_mapping' has {} slots, but 'key' has only {} tokens",
          mapping.size(), tokens);
  TokenOfSlot token_of;
  token_of.reserve(mapping.size());
  for (Index token = 0; token < mapping.size(); ++token) {
    const Index slot = mapping.integer(token);
    if (slot < 0) continue;
    require(slot < slots, "slot_mapping[{}] = {} is out of range: there are {} slots", token, slot,
            slots);
    const Index earliest = token_of.emplace(slot, token).first->second;
    require(earliest == token, "slot_mapping[{}] = {} repeats entry {}", token, slot, earliest);
  }
  return token_of;
}

/// `name` is "key" or "value".
Answer stored(const Call& call, const std::string& name, const Tensor& scales,
              const std::shared_ptr<const TokenOfSlot>& token_of) {
  const Tensor& x = call.input(name);
  const Tensor& cache = call.input(name + "_cache");
  const DType dtype = cache.dtype();
  const Index width = x.row_size();
  const std::string& recipe = call.attributes.word("recipe");
  const auto source_of = [=](Index i) {
    const auto found = token_of->find(i / width);
    return found == token_of->end() ? Latitude::kPadding : found->second * width + i % width;
  };
  const auto head_of = [size = x.dim(2), heads = scales.size()](Index i) {
    return i / size % heads;
  };
  const auto element = [=, divides = recipe == "divide"](Index i) {
    const Index source = source_of(i);
    if (source == Latitude::kPadding) return cache.bits(i);
    const auto value = static_cast<float>(x.value(source));
    const auto scale = static_cast<float>(scales.value(head_of(source)));
    return encode(dtype, divides ? value / scale : value * (1 / scale), Saturation::all);
  };
  const Answer answer{name + "_cache_out", {dtype, cache.shape(), element}};
  if (recipe == "any") {
    const Computed quotient{x / Expression(scales).at(head_of), Saturation::all};
    return with_latitude(answer, {.form = quotient, .index = source_of});
  }
  // What is kept has its very bits, but a NaN that is stored may be any NaN.
  const auto is_nan = [=](Bits bits) { return std::isnan(decode(dtype, bits)); };
  return with_any_value(
      call, answer, [=](Index i) { return token_of->contains(i / width) && is_nan(element(i)); },
      is_nan);
}

Answers reference(const Call& call) {
  const Tensor& cache = call.input("key_cache");
  const auto token_of = std::make_shared<const TokenOfSlot>(
      checked_slots(call.input("slot_mapping"), call.input("key").dim(0),
                    element_count({cache.dim(0), cache.dim(1)})));
  return {stored(call, "key", call.input("k_scale"), token_of),
          stored(call, "value", call.input("v_scale"), token_of)};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
