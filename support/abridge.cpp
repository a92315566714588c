#include "support/abridge.hpp"

#include <fmt/core.h>

namespace kcts {

std::string abridged(std::string_view message) {
  constexpr size_t kKept = 4000;
  if (message.size() <= 3 * kKept) return std::string(message);
  const auto letter_at = [&](size_t at) {  // a UTF-8 letter has up to three bytes after its first
    for (int step = 0; step < 3 && (message[at] & 0xC0) == 0x80; ++step) --at;
    return at;
  };
  const size_t head = letter_at(kKept);
  const size_t tail = letter_at(message.size() - kKept);
  return fmt::format("{} [{} bytes are left out] {}", message.substr(0, head), tail - head,
                     message.substr(tail));
}

}  // namespace kcts
