#include "runners/library/recording.hpp"

#include "runners/library/calls.hpp"
#include "support/text.hpp"
#include "tolerances/traces/blame.hpp"
#include "tolerances/traces/graph.hpp"

namespace kcts {
namespace {

using Json = nlohmann::json;

traces::Output output_of(const Json& json) {
  traces::Output output = {json.at("name"), json.at("step"), json.at("shape"),
                           parse_dtype(json.at("type").get<std::string>())};
  if (const auto found = json.find("quantizer"); found != json.end()) {
    output.quantizer = {found->at("step"), found->at("shape"), found->at("block"),
                        found->at("pow2"), found->at("scales")};
  }
  return output;
}

}  // namespace

Architecture architecture_for(const char* name, const std::string& fp8) {
  const bool is_named = name != nullptr && *name != '\0';
  return is_named ? known_architectures().find_or_unlisted(name)
                  : known_architectures().unnamed(fp8);
}

Recording::Recording(const std::string& op, const Call& call, kcts_tracer tracer) : call_(call) {
  Json inputs = Json::object();
  for (const auto& [name, tensor] : call.inputs)
    inputs[name] = {{"shape", tensor.shape()}, {"type", name_of(tensor.dtype())}};
  tracer(
      this,
      Json{{"op", op}, {"attributes", call.attributes.all()}, {"inputs", inputs}}.dump().c_str());
  if (invalid_) throw InputError(*invalid_);
  if (outputs_.empty()) throw RunError(error_);
}

traces::Step Recording::step_of(const Json& json, const Tensors& constants) const {
  // A step is [operation, size, operands, sizes, number, type, label, tensor].
  traces::Step step = {traces::parse_operation(json.at(0)),
                       json.at(1),
                       json.at(2),
                       json.at(3),
                       std::strtod(json.at(4).get<std::string>().c_str(), nullptr),
                       parse_dtype(json.at(5).get<std::string>()),
                       json.at(6)};
  element_count({step.size});  // refuses one that is too large
  const std::string name = json.at(7);
  if (name.empty()) return step;
  if (!constants.contains(name)) {
    step.tensor = call_.input(name);
    return step;
  }
  const Tensor& view = constants.at(name);
  step.tensor = view.redefined(view.dtype(), [&](Index i) { return view.bits(i); }).stored();
  return step;
}

void Recording::add(const Json& json, const Tensors& constants) {
  if (json.contains("restart")) trace_->clear();
  if (json.contains("invalid")) invalid_ = json.at("invalid");
  error_ = json.value("error", error_);
  for (const Json& step : json.value("steps", Json::array()))
    trace_->push_back(step_of(step, constants));
  for (const Json& output : json.value("outputs", Json::array()))
    outputs_.push_back(output_of(output));
}

Architecture Recording::arch() const {
  static const Architecture kAny = architecture_for(nullptr, "none");
  return call_.arch == nullptr ? kAny : *call_.arch;
}

std::string Recording::read(Index step, bool must_be_certain, double* values) const {
  const traces::Graph graph(trace_, {step},
                            must_be_certain ? traces::Look::close : traces::Look::quick, arch());
  const traces::Node& node = graph.node(step);
  const traces::Scratch block;
  for (Index first = 0; first < node.size(); first += traces::kBlock) {
    const Slice part = Slice{0, node.size()}.part(first, traces::kBlock);
    node.evaluate(part, block);
    for (Index i = 0; i < part.count; ++i) {
      const traces::Number number = block[i];
      values[first + i] =
          number.is_point() && number.low != number.value ? number.low : number.value;
      if (!must_be_certain || number.is_point() || !number.range().has_numbers()) continue;
      return fmt::format("it may be {:.9g} to {:.9g}; {}", number.low, number.high,
                         traces::blame_for(node, first + i));
    }
  }
  return "";
}

Answers Recording::answers() const {
  return traces::answers_of(trace_, outputs_, call_.observed, arch());
}

}  // namespace kcts
