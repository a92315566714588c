#include "runners/cli/files/named_cases.hpp"

#include <algorithm>
#include <filesystem>

#include "runners/cli/files/dump_folder.hpp"
#include "runners/cli/files/line_file.hpp"
#include "runners/engine/tensors/tensor_case.hpp"
#include "runners/results/reader.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

/// A line that no shell has read still has its `~`.
std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : path;
}

TensorOptions or_recorded(TensorOptions tensors, const ReplayOptions& recorded) {
  const bool has_places = !tensors.places.empty();
  const bool has_names = !tensors.names.empty();
  for (const auto& [option, value] : recorded) {
    if (option == "--in" && !has_places) tensors.places.push_back(with_home(value));
    if (option == "--tensor" && !has_names) tensors.names.push_back(value);
  }
  return tensors;
}

bool is_dump(const std::string& word) {
  return inputs_path(word).ends_with(".safetensors") && path_exists(inputs_path(word)) &&
         word.find(" --") == std::string::npos;
}

ReplayOptions options_of_dump(const std::string& word) {
  const fs::path inputs = inputs_path(word);
  const fs::path path = inputs.parent_path() / kOptionsFile;
  if (inputs.filename() != "inputs.safetensors" || !path_exists(path)) return {};
  return parse_options(trim(read_text_file(path)));
}

/// Reads `[kcts replay] OP ATTR=VALUE... OPTIONS`.
PastedCase case_of_call(const std::string& line, const TensorOptions& given) {
  const size_t end = std::min(line.find(" --"), line.size());
  const ReplayOptions options = parse_options(line.substr(end));
  const TensorOptions tensors = or_recorded(given, options);
  require(!tensors.places.empty(),
          "'{}' is neither a file nor a case, which reads op:v1:key=value,key=value; to run a file "
          "of tensors, give OP --in FILE",
          excerpt(line));
  require(tensors.places.size() == 1, "an op takes its inputs from one --in");
  std::vector<std::string> words = split(line.substr(0, end), ' ');
  std::erase(words, "");
  if (const auto command = std::ranges::find(words, "replay"); command != words.end())
    words.erase(words.begin(), command + 1);
  const bool has_op = !words.empty() && words.front().find('=') == std::string::npos;
  return {case_of_file(has_op ? words.front() : "",
                       parse_settings({words.begin() + (has_op ? 1 : 0), words.end()}),
                       {tensors.places.front(), tensors.names}),
          options};
}

std::vector<PastedCase> cases_in_file(const std::string& path, const TensorOptions& given) {
  std::vector<PastedCase> cases = parse_pasted_lines(read_text_file(path), path);
  for (const PastedCase& pasted : cases) {
    TensorOptions tensors = or_recorded(given, pasted.options);
    tensors.places.push_back(tensor_folder_of(path));
    try {
      tensors.find(pasted.c, {});
    } catch (const InputError& error) {
      refuse("{}:{}: {}", path, pasted.line, error.what());
    }
  }
  return cases;
}

}  // namespace

void TensorOptions::declare(OptionList& list) {
  list.texts("--in", places,
             "A safetensors file of inputs, a dump, or a corpus's folder of tensors");
  list.texts("--tensor", names, "OPERAND=NAME, for a tensor that has another name in its file");
}

void TensorOptions::find(const Case& c, const ReplayOptions& recorded) const {
  const TensorOptions tensors = or_recorded(*this, recorded);
  find_tensors(c, tensors.places, tensors.names);
  require_valid(c);
}

std::vector<PastedCase> cases_named_by(const std::string& word, const TensorOptions& tensors) {
  if (is_dump(word)) return {{case_of_file("", {}, {word, tensors.names}), options_of_dump(word)}};
  // With --in, an op's name is not taken for that of a file.
  const bool is_op = !tensors.places.empty() && registry<Op>().find(word) != nullptr;
  if (path_exists(word) && !is_op) return cases_in_file(word, tensors);
  if (word.substr(0, word.find(" --")).find(':') == std::string::npos &&
      word.find(":v1:") == std::string::npos)
    return {case_of_call(word, tensors)};
  PastedCase pasted = parse_pasted(word);
  tensors.find(pasted.c, pasted.options);
  return {std::move(pasted)};
}

std::vector<PastedCase> read_corpus(const std::string& path) { return cases_in_file(path, {}); }

std::string tensor_folder_of(const std::string& corpus) {
  return fs::path(corpus).parent_path() / kTensorFolder;
}

int64_t times_in(const ReplayOptions& options) {
  const auto found = options.find("--repeat");
  const int64_t times = found == options.end() ? 1 : parse_integer(found->second, found->first);
  require(times >= 1 && times <= kMostRepeats, "--repeat must be from 1 to {}", kMostRepeats);
  return times;
}

bool names_results(const std::string& word) {
  if (!holds_results(word)) return false;
  if (!is_dump(word)) return true;
  if (!path_exists(word + "/results.jsonl")) return false;
  // A folder that has both may have been sent on, without the tensors that its results name.
  const ReplayOptions recorded = parse_options(ResultsReader(word).header().tensor_options);
  return std::ranges::all_of(or_recorded({}, recorded).places, path_exists);
}

Case smallest_case(const RunHeader& run, const Record& failure, const TensorOptions& tensors) {
  Case c = Case::parse(failure.smallest());
  if (c.has_tensors()) tensors.find(c, parse_options(run.tensor_options));
  return c;
}

}  // namespace kcts
