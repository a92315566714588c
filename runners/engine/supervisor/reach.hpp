// Which instructions of an implementation its test cases execute.
#pragma once

#include <set>

#include "runners/engine/supervisor/crew.hpp"

namespace kcts {

struct ReachedFunction {
  /// The numbers of the jobs that execute this instruction, in order.
  [[nodiscard]] std::vector<size_t> jobs_at(uint32_t instruction) const;

  Target target;
  emu::FunctionMap map;
  std::vector<uint8_t> is_reached;  // for each instruction
  std::map<size_t, emu::Stretches> by_job;
};

struct Reach {
  /// Runs every job. One that does not pass, or is not run to its end, reaches nothing.
  Reach(Crew& crew, std::vector<Job> all_jobs);

  /// Of the functions that ran, those that have instructions and none that ran.
  [[nodiscard]] std::set<emu::SourceLine> lines_not_reached() const;
  [[nodiscard]] std::set<std::string> kernels_not_launched() const;

  std::vector<Job> jobs;
  std::map<size_t, Result> left_out;  // by the job's number: those that fail or are not modelled
  std::map<std::pair<std::string, uint64_t>, ReachedFunction> functions;  // by target and key
  std::set<std::string> kernels;
  bool ran_source = false;  // as against compiled code
};

}  // namespace kcts
