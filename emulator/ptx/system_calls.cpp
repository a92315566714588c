#include "emulator/ptx/system_calls.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/machine/heap.hpp"
#include "emulator/ptx/addresses.hpp"

namespace kcts::emu::ptx {
namespace {

/// What a driver gives a kernel's malloc by default is far less.
constexpr uint64_t kLargestAllocation = uint64_t{1} << 36;
constexpr int kLongestField = 1 << 16;

std::string read_text(Warp& warp, int lane, uint64_t address, size_t longest = SIZE_MAX) {
  std::string text;
  while (text.size() < longest) {
    std::byte byte{};
    warp.load(Space::generic, lane, address++, {&byte, 1});
    if (byte == std::byte{0}) break;
    text += static_cast<char>(byte);
  }
  return text;
}

class Printer {
 public:
  Printer(Warp& warp, int lane, uint64_t arguments) : warp_(warp), lane_(lane), next_(arguments) {}

  /// Returns how many arguments it used.
  int print(std::string_view format) {
    std::string text;
    for (size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
      const size_t end = format.find_first_not_of("#-+ .*0123456789hlzjt", mark + 1);
      if (end == std::string_view::npos) break;
      text += format.substr(0, mark);
      text += field(format.substr(mark, end - mark), format[end]);
      format.remove_prefix(end + 1);
    }
    text += format;
    std::fwrite(text.data(), 1, text.size(), stdout);
    return count_;
  }

 private:
  template <class T>
  T take() {
    next_ = (next_ + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    T value{};
    const Taint taint = warp_.load(Space::generic, lane_, next_ - sizeof(T),
                                   std::as_writable_bytes(std::span(&value, 1)));
    warp_.machine.thread = warp_.thread(lane_);
    if (taint != 0) warp_.executor.origins.report(warp_.machine, taint, "is printed", warp_.pc);
    ++count_;
    return value;
  }

  template <class T>
  static std::string formatted(const std::string& specification, T value) {
    std::string text(kLongestField, '\0');
    const int length = std::snprintf(text.data(), text.size(), specification.c_str(), value);
    text.resize(std::clamp(length, 0, kLongestField - 1));
    return text;
  }

  std::string field(std::string_view flags, char conversion) {
    // A GPU prints junk for these, and for what follows them.
    if (flags.find_first_of("zjt") != std::string_view::npos)
      warp_.not_modelled(fmt::format("{}{} in printf, which CUDA lacks", flags, conversion));
    const bool is_wide = flags.find('l') != std::string_view::npos;
    std::string plain;
    for (const char flag : flags) {
      if (flag == '*') plain += std::to_string(take<int32_t>());
      if (flag != '*' && flag != 'l') plain += flag;
    }
    if (std::strchr("diouxX", conversion) != nullptr) {
      return is_wide ? formatted(plain + "ll" + conversion, take<long long>())
                     : formatted(plain + conversion, take<int32_t>());
    }
    std::erase(plain, 'h');
    if (std::strchr("aAeEfFgG", conversion) != nullptr)
      return formatted(plain + conversion, take<double>());
    if (conversion == 'c') return formatted(plain + 'c', take<int32_t>());
    if (conversion == 'p') return formatted(plain + 'p', take<void*>());
    if (conversion == '%') return "%";
    if (conversion != 's') return std::string(flags) + conversion;
    const auto address = take<uint64_t>();
    const size_t dot = plain.find('.');
    const size_t longest =
        dot == std::string::npos ? SIZE_MAX : std::strtoul(plain.c_str() + dot + 1, nullptr, 10);
    return formatted(plain + 's',
                     address == 0 ? "(null)" : read_text(warp_, lane_, address, longest).c_str());
  }

  Warp& warp_;
  int lane_;
  uint64_t next_;
  int count_ = 0;
};

uint64_t print(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  if (arguments[0] == 0) return -1;
  return Printer(warp, lane, arguments[1]).print(read_text(warp, lane, arguments[0]));
}

uint64_t fail_assertion(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  warp.fail(Kind::error,
            fmt::format("the kernel stopped at a failed assertion, `{}`, at {}:{}",
                        read_text(warp, lane, arguments[0]), read_text(warp, lane, arguments[1]),
                        arguments[2]),
            lane);
}

uint64_t allocate(Warp& /*warp*/, int /*lane*/, std::span<const uint64_t> arguments) {
  if (arguments[0] > kLargestAllocation) return 0;
  return reinterpret_cast<uintptr_t>(allocate_region(arguments[0]).start());
}

uint64_t release(Warp& warp, int lane, std::span<const uint64_t> arguments) {
  if (arguments[0] == 0) return 0;
  const std::byte* address = host_address(arguments[0]);
  const Region* region = Region::at(address);
  if (region != nullptr && region->is_freed)
    warp.fail(Kind::use_after_free, region->name + " is freed twice", lane);
  if (!free_region(address))
    warp.fail(Kind::out_of_bounds, "free is given what malloc did not return", lane);
  warp.executor.observers.forget_pages();
  return 0;
}

}  // namespace

SystemCall find_system_call(const Function& function) {
  const auto is = [&](std::string_view name, size_t parameters, size_t results) {
    return !function.is_defined && function.name == name && function.parameters == parameters &&
           function.results == results;
  };
  if (is("vprintf", 2, 1)) return print;
  if (is("__assertfail", 5, 0)) return fail_assertion;
  if (is("malloc", 1, 1) || is("__nv_aligned_device_malloc", 2, 1)) return allocate;
  return is("free", 1, 0) ? release : nullptr;
}

void run_system_call(Warp& warp, SystemCall call, const Frame::Arguments& arguments) {
  Frame& frame = warp.paths.frame();
  const Routine& routine = frame.routine;
  const auto bytes_in = [&](uint32_t index) {
    return std::min(routine.function->variables[index].bytes, sizeof(uint64_t));
  };
  const auto variable = [&](uint32_t index, int lane) {
    return frame.reach(lane, routine.offsets[index], bytes_in(index));
  };
  const bool has_result = call == print || call == allocate;
  for_each_lane(warp.active, [&](int lane) {
    std::vector<uint64_t> values(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      std::copy_n(variable(arguments[i], lane).bytes, bytes_in(arguments[i]),
                  reinterpret_cast<std::byte*>(&values[i]));
    }
    const uint64_t result = call(warp, lane, values);
    if (!has_result) return;
    warp.put(variable(arguments.back(), lane), 0, &result, bytes_in(arguments.back()), 0, lane);
  });
}

}  // namespace kcts::emu::ptx
