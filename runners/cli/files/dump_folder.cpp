#include "runners/cli/files/dump_folder.hpp"

#include <array>

#include "runners/cli/files/line_file.hpp"
#include "runners/engine/program/program.hpp"
#include "runners/engine/tensors/safetensors.hpp"

namespace kcts {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFiles = {kOptionsFile,           "reproduce.py",      program::kCudaFile,
                               program::kHipFile,      program::kDataFile,  "actual.safetensors",
                               "expected.safetensors", "inputs.safetensors"};

bool holds_dump(const fs::path& folder) {
  try {
    return read_safetensors(folder / "inputs.safetensors").metadata.contains("case");
  } catch (const InputError&) {
    return false;
  }
}

/// The dump of one case is the folder itself. Those of several are folders in it, from 0 on.
std::vector<fs::path> places_in(const fs::path& folder) {
  std::vector<fs::path> places = {folder};
  std::error_code ignored;
  const fs::path root = fs::weakly_canonical(folder, ignored);
  while (fs::is_directory(root / std::to_string(places.size() - 1), ignored))
    places.push_back(root / std::to_string(places.size() - 1));
  return places;
}

}  // namespace

std::vector<std::string> dump_files(const fs::path& folder) {
  std::vector<std::string> paths;
  for (const fs::path& place : places_in(folder)) {
    for (const char* name : kFiles) paths.push_back(place / name);
  }
  return paths;
}

DumpFolder::DumpFolder(const std::string& folder, size_t cases)
    : folder_(folder), draft_(fs::absolute(folder) / ".unfinished-dump"), cases_(cases) {
  for (size_t i = 0; i < cases; ++i) {
    const fs::path place = place_of(i);
    if (holds_dump(place)) continue;
    require(!fs::exists(place) || fs::is_directory(place), "{} is not a folder", place.string());
    for (const char* name : kFiles) {
      require(!fs::exists(place / name), "{} is not from a dump, and would be lost",
              (place / name).string());
    }
  }
  make_folder(folder);
  fs::remove_all(draft_);
}

DumpFolder::~DumpFolder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
}

fs::path DumpFolder::draft_of(size_t number) const {
  make_folder(of(draft_, number));
  return of(draft_, number);
}

void DumpFolder::commit() {
  for (const fs::path& place : places_in(folder_)) {
    if (!holds_dump(place)) continue;
    for (const char* name : kFiles) fs::remove(place / name);
    if (place != folder_ && fs::is_empty(place)) fs::remove(place);
  }
  for (size_t i = 0; i < cases_; ++i) {
    make_folder(place_of(i));
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(draft_of(i)), {}))
      fs::rename(path, place_of(i) / path.filename());
  }
}

}  // namespace kcts
