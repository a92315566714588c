// What a front end does to its code for an experiment.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "emulator/machine/wording.hpp"
#include "emulator/mutants/experiment.hpp"
#include "support/mix.hpp"

namespace kcts::emu {

bool is_experimenting();

/// Tells decoded code when it is to be decoded again.
class ExperimentWatch {
 public:
  /// Since the last call.
  bool has_changed();

 private:
  uint64_t serial_ = 0;
};

struct Treatment {
  /// In a survey, an instruction sets its own byte of these to 1 when it runs. They last for ever.
  uint8_t* marks = nullptr;
  std::optional<MutantId> mutant;
};

/// `code` is a digest of the function's instructions. `map` need not fill in the key and the name.
Treatment treatment_of(const std::string& name, uint64_t code,
                       const std::function<FunctionMap()>& map);

/// These names are as the linker spells them.
void note_kernels(const std::vector<std::string>& names);

template <class Statement>
struct Mutated {
  Mutation mutation;
  Statement statement;
};

/// Has an instruction for each of these, with only its line filled in.
FunctionMap map_of_lines(const InstructionPlaces& places);

/// Changes the statement that the experiment names, if it is one of these. Returns
/// Treatment::marks. The front end has `text_of` and `mutations_of` for its statements.
template <class Statement>
uint8_t* treat(const std::string& name, std::vector<Statement>& body,
               const std::function<InstructionPlaces()>& find_places) {
  std::string code;
  for (const Statement& statement : body) code += text_of(statement);
  const auto [marks, mutant] = treatment_of(name, stream_key(0, code), [&] {
    FunctionMap map = map_of_lines(find_places());
    for (size_t i = 0; i < body.size(); ++i) {
      MappedInstruction& instruction = map.instructions[i];
      for (auto& each : mutations_of(body[i])) instruction.mutations.push_back(each.mutation);
      if (!instruction.mutations.empty()) instruction.text = text_of(body[i]);
    }
    return map;
  });
  if (mutant) {
    Statement& chosen = body.at(mutant->instruction);
    chosen = mutations_of(chosen).at(mutant->mutation).statement;
  }
  return marks;
}

}  // namespace kcts::emu
