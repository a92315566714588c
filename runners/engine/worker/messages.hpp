// What a supervisor and its worker say to each other: a line of JSON each, whose "type" is kType.
// python/kcts/_worker.py writes two of the replies itself.
#pragma once

#include <variant>

#include "arch/architectures.hpp"
#include "cases/families/case_space.hpp"
#include "cases/tensors/given.hpp"
#include "emulator/mutants/experiment.hpp"
#include "runners/results/result.hpp"
#include "runners/results/software.hpp"

namespace kcts::message {

// Replies.

/// Stands for an InputError, in place of any reply.
struct Refused {
  static constexpr const char* kType = "refused";
  std::string reason;
};

/// Stands for a RunError, in place of any reply. The worker then ends.
struct Failed {
  static constexpr const char* kType = "failed";
  std::string reason;
};

/// What an implementation has loaded. Python says it before Opened, and knows better.
struct LoadedCode {
  static constexpr const char* kType = "loaded_code";
  std::vector<std::string> files;
  std::vector<std::string> distributions;  // of Python, each as text that names a release
};

struct Opened {
  static constexpr const char* kType = "opened";
  std::string device;
  std::string driver;
  std::string arch;
  Traits traits;
  std::map<std::string, std::string> ops;  // those that are offered, with their constraints
  std::vector<std::string> libraries;      // that came with the implementation
  Software software;
};

/// The implementation is entered, or the device is idle again.
struct Running {
  static constexpr const char* kType = "running";
  bool running;
  bool large;
};

/// Repeats the call without kcts. It comes first, as the call may not come back.
struct Script {
  static constexpr const char* kType = "script";
  std::string text;
};

/// Comes before the Finished of a case that was run for a survey.
struct Surveyed {
  static constexpr const char* kType = "surveyed";
  emu::Survey survey;
};

struct Finished {
  static constexpr const char* kType = "finished";
  Result result;
  bool restart;  // the device is no longer usable
};

struct Probed {
  static constexpr const char* kType = "probed";
  std::string vendor;
  Properties properties;
  std::vector<std::string> departures;
  std::vector<std::string> notes;
};

/// The part of a CaseSpace that is data.
struct Described {
  static constexpr const char* kType = "described";
  std::string description;  // as description_of
  std::vector<std::string> edges;
  std::vector<std::string> smoke_edges;
};

struct Listed {
  static constexpr const char* kType = "listed";
  LargeCases large;
};

struct Drawn {
  static constexpr const char* kType = "drawn";
  std::string case_text;
};

struct Measured {
  static constexpr const char* kType = "measured";
  CaseSize size;
  std::vector<std::string> edges;  // that the case reaches
};

using FromWorker = std::variant<Refused, Failed, LoadedCode, Opened, Running, Script, Surveyed,
                                Finished, Probed, Described, Listed, Drawn, Measured>;

// Requests.

/// Comes first, and once.
struct Open {
  static constexpr const char* kType = "open";
  std::string target;
  std::string implementation;
  std::vector<std::string> arch_files;
  std::vector<std::string> without;
  std::string kernels;  // a folder, or empty
};

/// Any number of Running and Script come before the Finished.
struct RunCase {
  static constexpr const char* kType = "run_case";
  std::string case_text;
  int threads;
  bool explain;
  std::string dump;
  bool bench;
  bool with_bits;
  TensorSource tensors;  // of a case that has real ones
  emu::Experiment experiment;
};

struct Probe {
  static constexpr const char* kType = "probe";
  using Reply = Probed;
};

struct DescribeOp {
  static constexpr const char* kType = "describe_op";
  using Reply = Described;
  std::string op;
};

struct DrawCase {
  static constexpr const char* kType = "draw_case";
  using Reply = Drawn;
  std::string op;
  uint64_t seed;
  Index index;
  Wish wish;
};

struct ListLarge {
  static constexpr const char* kType = "list_large";
  using Reply = Listed;
  std::string op;
  std::string constraints;
};

struct MeasureCase {
  static constexpr const char* kType = "measure_case";
  using Reply = Measured;
  std::string case_text;
};

using ToWorker = std::variant<Open, RunCase, Probe, DescribeOp, DrawCase, ListLarge, MeasureCase>;

std::string line_of(const ToWorker& request);
std::string line_of(const FromWorker& reply);

/// These give nothing for a line that is no such message.
std::optional<ToWorker> parse_request(std::string_view line);
std::optional<FromWorker> parse_reply(std::string_view line);

}  // namespace kcts::message
