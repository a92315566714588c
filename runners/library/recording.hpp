#pragma once

#include <kcts/tracing.h>

#include <nlohmann/json.hpp>

#include "tolerances/traces/answers.hpp"

namespace kcts {

/// One run of a user's reference, as its tracer tells it.
class Recording {
 public:
  /// Throws InputError for a call that the op leaves out, and RunError if the reference is at
  /// fault.
  Recording(const std::string& op, const Call& call, kcts_tracer tracer);

  [[nodiscard]] const traces::Trace& trace() const { return *trace_; }
  [[nodiscard]] const std::vector<traces::Output>& outputs() const { return outputs_; }
  [[nodiscard]] Answers answers() const;

  // For the tracer. kcts/tracing.h describes them.

  void add(const nlohmann::json& json, const Tensors& constants);
  /// Gives the reason if they are not certain.
  std::string read(Index step, bool must_be_certain, double* values) const;

 private:
  [[nodiscard]] traces::Step step_of(const nlohmann::json& json, const Tensors& constants) const;
  [[nodiscard]] Architecture arch() const;

  const Call& call_;
  std::shared_ptr<traces::Trace> trace_ = std::make_shared<traces::Trace>();
  std::vector<traces::Output> outputs_;
  std::optional<std::string> invalid_;
  std::string error_ = "the reference was interrupted";
};

/// The architecture of this name. With none, it admits all that have the FP8 flavour.
Architecture architecture_for(const char* name, const std::string& fp8);

}  // namespace kcts
