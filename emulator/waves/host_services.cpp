#include "emulator/waves/host_services.hpp"

#include <bit>
#include <cstring>

#include "emulator/machine/heap.hpp"

namespace kcts::emu {
namespace {

/// What a driver gives a kernel's malloc by default is far less.
constexpr uint64_t kLargestAllocation = uint64_t{1} << 36;
constexpr int kLongestField = 1 << 16;

template <class T>
std::string formatted(const std::string& specification, T value) {
  std::string text(kLongestField, '\0');
  const int length = std::snprintf(text.data(), text.size(), specification.c_str(), value);
  text.resize(std::clamp(length, 0, kLongestField - 1));
  return text;
}

std::string field(std::string_view flags, char conversion, PrintedArguments& arguments) {
  constexpr std::string_view kWide = "lzjt";
  const auto take_int = [&] { return static_cast<int32_t>(arguments.take(sizeof(int32_t))); };
  const auto take_wide = [&] { return arguments.take(sizeof(uint64_t)); };
  arguments.begin_field(flags, conversion);
  const bool is_wide = flags.find_first_of(kWide) != std::string_view::npos;
  std::string plain;
  for (const char flag : flags) {
    if (flag == '*') plain += std::to_string(take_int());
    if (flag != '*' && kWide.find(flag) == std::string_view::npos) plain += flag;
  }
  if (std::strchr("diouxX", conversion) != nullptr && !is_wide)
    return formatted(plain + conversion, take_int());
  std::erase(plain, 'h');
  if (std::strchr("diouxX", conversion) != nullptr)
    return formatted(plain + "ll" + conversion, static_cast<long long>(take_wide()));
  if (std::strchr("aAeEfFgG", conversion) != nullptr)
    return formatted(plain + conversion, std::bit_cast<double>(take_wide()));
  if (conversion == 'c') return formatted(plain + 'c', take_int());
  if (conversion == 'p') return formatted(plain + 'p', std::bit_cast<void*>(take_wide()));
  if (conversion == '%') return "%";
  if (conversion != 's') return std::string(flags) + conversion;
  const size_t dot = plain.find('.');
  const size_t longest =
      dot == std::string::npos ? SIZE_MAX : std::strtoul(plain.c_str() + dot + 1, nullptr, 10);
  return formatted(plain + 's', arguments.take_text(longest).c_str());
}

}  // namespace

std::string printed_text(std::string_view format, PrintedArguments& arguments) {
  std::string text;
  for (size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
    const size_t end = format.find_first_not_of("#-+ .*0123456789hlzjt", mark + 1);
    if (end == std::string_view::npos) break;
    text += format.substr(0, mark);
    text += field(format.substr(mark, end - mark), format[end], arguments);
    format.remove_prefix(end + 1);
  }
  return text += format;
}

Region* allocate_for_kernel(uint64_t bytes) {
  return bytes > kLargestAllocation ? nullptr : &allocate_region(bytes);
}

std::optional<Finding> free_for_kernel(const std::byte* address) {
  const Region* region = Region::at(address);
  if (region != nullptr && region->is_freed)
    return Finding{Kind::use_after_free, region->name + " is freed twice"};
  if (region == nullptr || region->first != address || !free_region(region->start()))
    return Finding{Kind::out_of_bounds, "free is given what malloc did not return"};
  return std::nullopt;
}

}  // namespace kcts::emu
