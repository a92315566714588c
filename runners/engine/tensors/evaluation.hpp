#pragma once

#include "arch/architectures.hpp"
#include "runners/engine/tensors/stated_settings.hpp"
#include "runners/results/verdict.hpp"

namespace kcts {

/// An op on a user's own tensors: what `eval`, `check` and the library's functions share.
class Evaluation {
 public:
  /// Refuses a call that breaks the contract or contradicts itself, and a tensor that it would not
  /// use. `outputs` is null if there is nothing to judge.
  Evaluation(const std::string& op, const Settings& words, const TensorFile& inputs,
             const TensorFile* outputs = nullptr);

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Answers& answers() const { return answers_; }
  [[nodiscard]] const StatedSettings& settings() const { return settings_; }

  /// The outputs as a matrix unit's model predicts them. Refuses if there is no such model.
  [[nodiscard]] Tensors predicted(const Architecture& arch) const;
  /// A line that says which model gives the outputs' bits, if any. An empty `arch` tries them all.
  [[nodiscard]] std::string model_note(const Architectures& architectures,
                                       const std::string& arch) const;

  /// An empty `arch` stands for the one chip that the profiles describe, or else for any that has
  /// the operands' format.
  [[nodiscard]] Verdict judge(const Architectures& architectures, const std::string& arch) const;

 private:
  const Op& op_;
  StatedSettings settings_;
  Call call_;
  Answers answers_;
};

/// Runs `work`. If memory runs out, throws a RunError that says so.
int naming_lack_of_memory(const std::function<int()>& work);
inline constexpr const char* kNoMemory = "out of memory: these tensors need more than there is";

/// That of the first FP8 tensor: none, ocp or fnuz.
std::string fp8_flavour(const Tensors& inputs);

}  // namespace kcts
