#include "emulator/amdgpu/object/metadata.hpp"

#include <nlohmann/json.hpp>

namespace kcts::emu::amdgpu {
namespace {

/// Takes what it needs as the parser passes. A tree of a library's metadata would be large, and
/// building one has no limit on depth.
class Reader {
 public:
  std::vector<KernelMetadata> kernels;
  std::vector<std::string> formats;

  bool start_object(size_t /*size*/) {
    if (path_ == kKernel) kernels.emplace_back();
    if (within(kKernel) == "/.args/*") kernels.back().arguments.emplace_back();
    return descend();
  }
  bool start_array(size_t /*size*/) {
    descend();
    path_ += "/*";
    return true;
  }
  bool end_object() {
    path_.resize(parents_.back());
    parents_.pop_back();
    return true;
  }
  bool end_array() { return end_object(); }
  bool key(const std::string& name) {
    path_.resize(parents_.back());
    path_ += '/';
    // A key must not pass for a longer path, or for an array's element.
    path_ += name.find_first_of("/*") == std::string::npos ? name : "?";
    return true;
  }

  bool string(const std::string& text) {
    const std::string_view field = within(kKernel);
    if (path_ == "/amdhsa.printf/*") formats.push_back(text);
    if (field == "/.name") kernels.back().name = text;
    if (field == "/.symbol") kernels.back().descriptor = text;
    if (field == "/.args/*/.value_kind") kernels.back().arguments.back().kind = text;
    return true;
  }
  bool number_unsigned(uint64_t given) {
    const auto number = static_cast<uint32_t>(std::min<uint64_t>(given, UINT32_MAX));
    const std::string_view field = within(kKernel);
    if (field == "/.kernarg_segment_size") kernels.back().argument_bytes = number;
    if (field == "/.max_flat_workgroup_size") kernels.back().most_threads = number;
    if (field == "/.reqd_workgroup_size/*") kernels.back().required_block.push_back(number);
    if (field == "/.args/*/.offset") kernels.back().arguments.back().offset = number;
    if (field == "/.args/*/.size") kernels.back().arguments.back().bytes = number;
    return true;
  }
  bool number_integer(int64_t given) { return number_unsigned(static_cast<uint64_t>(given)); }

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }
  static bool parse_error(size_t at, const std::string& /*token*/, const std::exception& /*why*/) {
    refuse("its metadata is damaged at byte {}", at);
  }

 private:
  static constexpr std::string_view kKernel = "/amdhsa.kernels/*";
  static constexpr size_t kDeepest = 32;

  bool descend() {
    require(parents_.size() < kDeepest, "its metadata is nested too deeply");
    parents_.push_back(path_.size());
    return true;
  }
  [[nodiscard]] std::string_view within(std::string_view parent) const {
    return path_.starts_with(parent) ? std::string_view(path_).substr(parent.size()) : "";
  }

  std::string path_;             // of the next value
  std::vector<size_t> parents_;  // the lengths of their paths
};

}  // namespace

std::vector<KernelMetadata> read_metadata(Bytes note) {
  const std::string_view text = as_text(note);
  Reader reader;
  nlohmann::json::sax_parse(text.begin(), text.end(), &reader,
                            nlohmann::json::input_format_t::msgpack, false);
  for (KernelMetadata& kernel : reader.kernels) {
    if (std::ranges::count(kernel.arguments, "hidden_printf_buffer", &Argument::kind) > 0)
      kernel.formats = reader.formats;
  }
  return std::move(reader.kernels);
}

}  // namespace kcts::emu::amdgpu
