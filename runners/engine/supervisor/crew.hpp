#pragma once

#include "runners/engine/supervisor/pool.hpp"

namespace kcts {

/// Workers for emulated targets that last from one piece of work to the next, each of which may
/// run many cases.
class Crew {
 public:
  /// One thread's workers.
  class Hand {
   public:
    explicit Hand(const WorkerSetup& setup) : setup_(setup) {}

    Worker& on(const Target& target);
    void dismiss(const Target& target) { workers_.erase(target.text()); }

   private:
    const WorkerSetup& setup_;
    Workers workers_;
  };

  /// With 0 threads, it has one for each core.
  Crew(const WorkerSetup& setup, int threads);

  /// Does `work` for each number below `count`, on any thread.
  void share(size_t count, const std::function<void(Hand&, size_t)>& work);

 private:
  std::vector<Hand> hands_;
};

}  // namespace kcts
