#pragma once

#include <atomic>
#include <exception>

namespace kcts {

/// Carries an exception, such as a lack of memory, out of an OpenMP loop, where it would abort.
class FirstError {
 public:
  /// Does one turn of the loop, unless another has failed.
  template <class Work>
  void guard(const Work& work) noexcept {
    try {
      if (!failed_.load(std::memory_order_relaxed)) work();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  /// For after the loop.
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

}  // namespace kcts
