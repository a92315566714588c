#include "runners/engine/worker/messages.hpp"

#include <nlohmann/json.hpp>

namespace kcts {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Software, compiler, flags, kernels, kernel_driver, firmware)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traits, wave, fp8, name, vendor, shared_bytes, max_block_threads,
                                   max_block, max_grid, fp8_saturates, fp8_mfma, packed_atomic_f16,
                                   packed_atomic_bf16, wmma)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wish, budget, traits, edge)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LargeCase, fields, when)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseSize, elements, work, bytes, traffic, flops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorSource, path, names)

namespace emu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mutation, kind, change)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MappedInstruction, line, text, mutations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionMap, key, name, lines, instructions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MutantId, function, instruction, mutation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Experiment, surveys, mutant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, reached, functions, kernels)

}  // namespace emu

namespace message {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refused, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failed, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadedCode, files, distributions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Opened, device, driver, arch, traits, ops, libraries, software)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Running, running, large)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Script, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Surveyed, survey)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probed, vendor, properties, departures, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Described, description, edges, smoke_edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Listed, large)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Drawn, case_text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measured, size, edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Open, target, implementation, arch_files, without, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCase, case_text, threads, explain, dump, bench, with_bits,
                                   tensors, experiment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DescribeOp, op)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DrawCase, op, seed, index, wish)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ListLarge, op, constraints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureCase, case_text)

// A result is written as in results.jsonl, whose keys keep their order.
static void to_json(Json& json, const Finished& finished) {
  json["result"] = Json(nlohmann::ordered_json(finished.result));
  json["restart"] = finished.restart;
}

static void from_json(const Json& json, Finished& finished) {
  finished = {nlohmann::ordered_json(json.at("result")).get<Result>(), json.at("restart")};
}

namespace {

template <class Message>
std::string tagged_line(const Message& message) {
  Json json;
  if constexpr (!std::is_empty_v<Message>) json = message;
  json["type"] = Message::kType;
  // A plug-in's words need not be UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Variant, size_t kFirst = 0>
std::optional<Variant> by_type(const Json& json, const std::string& type) {
  if constexpr (kFirst == std::variant_size_v<Variant>) {
    return std::nullopt;
  } else {
    std::variant_alternative_t<kFirst, Variant> message{};
    if (type != decltype(message)::kType) return by_type<Variant, kFirst + 1>(json, type);
    if constexpr (!std::is_empty_v<decltype(message)>) json.get_to(message);
    return message;
  }
}

template <class Variant>
std::optional<Variant> parse(std::string_view line) {
  try {
    const Json json = Json::parse(line);
    return by_type<Variant>(json, json.at("type"));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string line_of(const ToWorker& request) {
  return std::visit([](const auto& message) { return tagged_line(message); }, request);
}

std::string line_of(const FromWorker& reply) {
  return std::visit([](const auto& message) { return tagged_line(message); }, reply);
}

std::optional<ToWorker> parse_request(std::string_view line) { return parse<ToWorker>(line); }

std::optional<FromWorker> parse_reply(std::string_view line) { return parse<FromWorker>(line); }

}  // namespace message
}  // namespace kcts
