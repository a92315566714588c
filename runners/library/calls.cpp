#include "runners/library/calls.hpp"

#include "runners/engine/tensors/dlpack.hpp"
#include "runners/results/verdict.hpp"

namespace kcts {

std::string given(const char* text, const char* name) {
  require(text != nullptr, "{} is null", name);
  return text;
}

Case valid_case(const char* text, const char* name) {
  Case c = Case::parse(given(text, name));
  require_valid(c);
  return c;
}

Constraints constraints_on(const std::string& op, const char* text) {
  return {op, text == nullptr ? "" : text};
}

std::string lines_of(const std::vector<Case>& cases) {
  std::string lines;
  for (const Case& c : cases) lines += c.text() + "\n";
  return lines;
}

const Architectures& known_architectures() {
  static const Architectures kKnown;
  return kKnown;
}

TensorFile views_of(const kcts_tensor* tensors, size_t count) {
  Tensors views;
  for (const kcts_tensor& tensor : std::span(tensors, count)) {
    require(views.emplace(tensor.name, view_of(tensor)).second, "the tensor '{}' is given twice",
            tensor.name);
  }
  return {views};
}

int telling(kcts_explain explain, void* user, const std::function<std::string()>& work) {
  const auto tell = [&](const char* text) { explain(user, text); };
  return guarded([&] { return tell(work().c_str()), kConforms; }, tell);
}

int tell_result(Subject& subject, const Case& c, kcts_explain explain, void* user) {
  Result result;
  try {
    result = test_case(subject, c, {true, "", [](bool, bool) {}, nullptr});
  } catch (const Unsupported& unsupported) {
    result = Result::of(Status::unsupported, unsupported.what());
  }
  explain(user, fmt::format("{}  {} on {}\n{}{}", heading_of(result.status), c.text(),
                            subject.target.label(), indented(result.findings), result.reason)
                    .c_str());
  Counts counts;
  counts.add(result);
  return conclude(counts).status;
}

}  // namespace kcts
