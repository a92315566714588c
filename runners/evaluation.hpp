#pragma once

#include "reference/op.hpp"
#include "runners/result.hpp"
#include "tolerances/architectures.hpp"

namespace kcts {

/// An op on a user's own tensors: what `eval`, `check` and the library's functions share.
class Evaluation {
 public:
  /// Refuses a bad op or attribute.
  Evaluation(const std::string& op, Settings settings);

  /// These refuse tensors that break the contract.
  void set_inputs(const Tensors& inputs);
  void set_outputs(const Tensors& outputs);

  [[nodiscard]] const Answers& answers() const { return answers_; }

  /// The outputs as a matrix unit's model predicts them. Refuses if there is no such model.
  [[nodiscard]] Tensors predicted(const Architecture& arch) const;
  /// A line that says which model gives the outputs' bits, if any. An empty `arch` tries them all.
  [[nodiscard]] std::string model_note(const Architectures& architectures,
                                       const std::string& arch) const;

  struct Judgement {
    ExitStatus status;
    std::string text;
  };
  /// With an empty `arch`, bounds are conservative.
  [[nodiscard]] Judgement judge(const Architectures& architectures, const std::string& arch) const;

 private:
  const Op& op_;
  Call call_;
  Answers answers_;
};

}  // namespace kcts
