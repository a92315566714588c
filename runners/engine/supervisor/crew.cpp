#include "runners/engine/supervisor/crew.hpp"

#include <omp.h>

#include "support/first_error.hpp"

namespace kcts {

Worker& Crew::Hand::on(const Target& target) {
  std::unique_ptr<Worker>& worker = workers_[target.text()];
  if (!worker) worker = std::make_unique<Worker>(setup_, target);
  return *worker;
}

Crew::Crew(const WorkerSetup& setup, int threads) {
  for (int left = threads > 0 ? threads : available_cores(); left > 0; --left)
    hands_.emplace_back(setup);
}

void Crew::share(size_t count, const std::function<void(Hand&, size_t)>& work) {
  FirstError error;
#pragma omp parallel for schedule(dynamic) num_threads(hands_.size())
  for (size_t i = 0; i < count; ++i) error.guard([&] { work(hands_[omp_get_thread_num()], i); });
  error.rethrow();
}

}  // namespace kcts
