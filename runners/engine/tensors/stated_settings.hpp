#pragma once

#include "cases/text/case.hpp"
#include "runners/engine/tensors/safetensors.hpp"

namespace kcts {

/// The attributes and inline inputs of a call, from everything that states them: the user's words,
/// the files' metadata, and the outputs' types. Statements that conflict are refused.
class StatedSettings {
 public:
  StatedSettings(const Op& op, const Settings& words);

  /// A dump states its whole case, and a file from `eval` the settings that it was given.
  void add_metadata(const TensorFile& file, bool holds_inputs);
  /// Settles the attributes that name outputs' types, if they are still open.
  void add_output_types(const Tensors& outputs);

  /// All that is stated.
  [[nodiscard]] Settings all() const;
  /// Those that nothing states have their defaults.
  [[nodiscard]] Attributes attributes(bool judges_outputs = false) const;
  /// Refuses an inline input that `inputs` holds with other values.
  void add_inline_inputs(Tensors& inputs) const;

  /// What a file of this call's outputs records.
  [[nodiscard]] Settings metadata() const;
  /// A line for each source of settings that the user did not type, and that are no defaults.
  [[nodiscard]] std::string notes() const;

 private:
  struct Statement {
    std::string value;
    std::string source;
  };

  [[nodiscard]] const Attribute* attribute_named(const std::string& name) const;
  void add(const std::string& name, std::string value, const std::string& source);
  void add_dump(const TensorFile& file, bool holds_inputs);

  const Op& op_;
  std::map<std::string, Statement> statements_;
  std::optional<Statement> case_;
};

}  // namespace kcts
