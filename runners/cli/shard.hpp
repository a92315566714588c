#pragma once

#include "support/error.hpp"
#include "support/mix.hpp"
#include "support/text.hpp"

namespace kcts {

struct Shard {
  explicit Shard(const std::string& text) {
    const std::vector<std::string> parts = split(text, '/');
    require(parts.size() == 2, "--shard must be i/n, such as 0/4, not '{}'", excerpt(text));
    index = parse_integer(parts[0], "the i of --shard i/n");
    count = parse_integer(parts[1], "the n of --shard i/n");
    require(index >= 0 && index < count, "--shard {}: shards count from 0, so i must be below n",
            text);
  }

  /// By the case's text, so that a case is in the same shard whatever else is selected.
  [[nodiscard]] bool holds(const std::string& case_text) const {
    return stream_key(0, case_text) % count == static_cast<uint64_t>(index);
  }
  [[nodiscard]] std::string text() const { return fmt::format("{}/{}", index, count); }

  int64_t index;
  int64_t count;
};

}  // namespace kcts
