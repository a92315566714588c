#include "reference/quantizers/presets.hpp"

#include <algorithm>

#include "reference/numbers/rounding.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

/// What shares a scale.
enum Use : uint8_t { tensors = 1, rows = 2, groups = 4, all = 7 };

struct Preset {
  const char* library;
  int uses;
  const char* recipe;
  float epsilon = 0;
  bool floors_scale = false;
  bool has_fnuz_max_224 = false;
  const char* zero_scale = "1";
  const char* non_finite = "unspecified";
};

constexpr auto kPresets = std::to_array<Preset>({
    {"vllm", groups, "divide", 1e-10F, false, true},
    {"vllm", rows, "divide", 0, true, true},
    {"vllm", tensors, "reciprocal", 0, false, true, "0"},
    {"sglang", groups, "divide", 1e-10F, false, true},
    {"sglang", rows | tensors, "reciprocal", 0, false, true, "0"},
    {"aiter", groups, "reciprocal", 1e-10F},
    {"aiter", rows | tensors, "reciprocal", 0, false, false, "0"},
    {"torchao", all, "multiply", 1e-12F},
    {"transformer_engine", all, "multiply", 0, false, false, "1", "unit_scale"},
    {"fbgemm", groups, "multiply", 1e-12F},
    {"fbgemm", rows | tensors, "divide", 0, true},
    {"deepgemm", all, "reciprocal", 1e-4F},
});

Use use_of(const std::string& block) {
  if (block == "tensor" || block == "static") return tensors;
  return block == "row" ? rows : groups;
}

Settings settings_of(const Settings& stated, const std::string& block) {
  const Preset& preset = *std::ranges::find_if(kPresets, [&](const Preset& one) {
    return one.library == stated.at("preset") && (one.uses & use_of(block)) != 0;
  });
  const DType format = parse_dtype(stated.at("format"));
  double max = parse_real(stated.at("max"), "max");
  if (max == 0) max = preset.has_fnuz_max_224 && format == DType::e4m3fnuz ? 224 : 0;
  const float floor = least_row_scale(static_cast<float>(max > 0 ? max : max_finite(format)));
  return {{"recipe", preset.recipe},
          {"epsilon", fmt::format("{}", preset.epsilon)},
          {"scale_floor", fmt::format("{}", preset.floors_scale ? floor : 0)},
          {"max", fmt::format("{}", max)},
          {"zero_scale", preset.zero_scale},
          {"non_finite", preset.non_finite}};
}

}  // namespace

Attribute preset_attribute(const RecipeUse& use) {
  std::vector<std::string> names = {"default"};
  for (const Preset& preset : kPresets) {
    if (names.back() != preset.library) names.emplace_back(preset.library);
  }
  Attribute attribute = Attribute::choice("preset", names, "a library's own recipe").opt_in();
  attribute.implies = [use](const Settings& stated) {
    if (stated.at("preset") == "default") return use.own == nullptr ? Settings() : use.own(stated);
    Settings implied = settings_of(stated, use.block.empty() ? stated.at("block") : use.block);
    if (use.formulas.front() == "any") implied.erase("recipe");  // a fused op has no exact one
    return implied;
  };
  return attribute;
}

std::vector<Floors> known_floors(float max) {
  // vLLM's CUDA kernel for groups has a second floor, for powers of two.
  std::vector<Floors> floors = {{1e-10F, 1e-10F}};
  for (const Preset& preset : kPresets)
    floors.push_back({preset.epsilon, preset.floors_scale ? least_row_scale(max) : 0});
  return floors;
}

}  // namespace kcts
