#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace kcts {

/// Decides how long to wait for a call that is past its timeout, and may be compiling. Nothing
/// tells that from a hang but waiting. So an op gets the whole limit on warming up until it has
/// timed out, and from then on about what its implementation has been seen to need.
class Patience {
 public:
  /// Of an op, on one implementation and target.
  struct Key {
    std::string subject;
    std::string op;
  };

  /// Whether the whole limit is due.
  bool is_whole(const Key& key);
  /// Otherwise, these seconds beyond the timeout are.
  double allowance(const Key& key);

  /// `computed` is false for a call that may have had nothing to compile, such as a declined one.
  void note_answer(const Key& key, double seconds, bool computed);
  void note_timeout(const Key& key);

 private:
  struct OpHistory {
    int64_t timeouts = 0;
    bool computed = false;
  };
  struct History {
    double longest_call = 0;
    std::map<std::string, OpHistory> ops;
  };

  std::mutex mutex_;
  std::map<std::string, History> subjects_;
};

}  // namespace kcts
