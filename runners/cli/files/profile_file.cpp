#include "runners/cli/files/profile_file.hpp"

#include <filesystem>

#include "runners/cli/files/line_file.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"
#include "support/toml_edit.hpp"

namespace kcts {

ProfileFile::ProfileFile(std::string path, Architectures known)
    : known_(std::move(known)), path_(std::move(path)) {
  std::error_code ignored;
  require(!std::filesystem::is_directory(path_, ignored), "--out {} is a folder", path_);
  try {
    if (std::filesystem::is_regular_file(path_, ignored)) text_ = read_text_file(path_);
    if (text_.empty()) text_ = "version = 1\n";
    require_loads();
  } catch (const InputError& error) {
    refuse("--out {} is not a profile, and would be lost: {}", path_, error.what());
  }
  if (!text_.ends_with('\n')) text_ += '\n';
}

void ProfileFile::require_loads() const { Architectures(known_).add_text(text_, path_); }

void ProfileFile::record(const std::string& arch, const std::string& vendor,
                         const Properties& measured, const std::string& device) {
  const std::string heading = fmt::format("\n# Measured on {}", excerpt(device));
  Properties all = {{"vendor", toml_string(vendor)}};
  all.insert(all.end(), measured.begin(), measured.end());
  std::string section = fmt::format("[arch.{}]\n", toml_string(arch));
  for (const auto& [key, value] : all) section += fmt::format("{} = {}\n", key, value);

  const TomlUpdate update = update_toml(text_, section);
  const bool is_appended = update.text == text_ + section;
  if (update.text == text_) return;
  text_ = is_appended ? text_ + heading + "\n" + section : update.text + heading + "\n";
  for (const std::string& old : update.replaced) text_ += fmt::format("# Before, {}\n", old);
}

void ProfileFile::save() const {
  try {
    require_loads();
  } catch (const InputError& error) {
    refuse("{} is unchanged, as the measurements do not fit in it: {}", path_, error.what());
  }
  replace_file(path_, text_);
}

}  // namespace kcts
