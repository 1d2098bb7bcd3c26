#include "support/parallel.hpp"

#include <omp.h>

#include <cmath>
#include <cstdlib>
#include <exception>
#include <utility>

#include "support/blas_threads.hpp"
#include "support/cancel.hpp"
#include "support/cgroup.hpp"
#include "support/gpu_flag.hpp"

namespace rhoflow {
namespace {

// Some twenty microseconds of vectorised work, against up to five to wake the threads and move their data.
constexpr double operations_worth_threads = 5e5;
// Past this, uneven tasks cost more than the cache misses from a task's moving between threads.
constexpr double operations_worth_balancing = 5e6;

thread_local int team_member = 0;
// Not OpenMP's own count, which belongs to the caller. 0 for the default.
thread_local int chosen_threads = 0;

int most_threads_by_default() {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_thread_limit();
  static const double allowed_cores = std::ceil(cgroup_cores());
  return static_cast<int>(std::min<double>(omp_get_num_procs(), allowed_cores));
}

}  // namespace

void parallel_for(Index count, double operations, const std::function<void(Index)>& task) {
  const std::atomic<bool>* stop = stop_in_scope();
  const auto run = [&](Index index) {
    check_cancelled();
    task(index);
  };
  if (count < 2 || operations < operations_worth_threads || thread_count() == 1 || omp_in_parallel() != 0) {
    for (Index index = 0; index < count; ++index) run(index);
    return;
  }

  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  const auto guarded = [&](Index index) {
    if (failed.load(std::memory_order_relaxed)) return;
    try {
      run(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  const int threads = thread_count();
  const bool is_on_gpu = works_on_gpu();
  const BlasHold hold;
#pragma omp parallel num_threads(threads)
  {
    const BlasHold shared_hold(&hold);
    const int own_choice = std::exchange(chosen_threads, threads);
    const CancelScope scope(stop);
    const bool was_on_gpu = std::exchange(works_on_gpu(), is_on_gpu);
    team_member = omp_get_thread_num();
    if (operations < operations_worth_balancing) {  // NOLINT(bugprone-branch-clone): the pragmas differ
#pragma omp for schedule(static) nowait
      for (Index index = 0; index < count; ++index) guarded(index);
    } else {
#pragma omp for schedule(dynamic) nowait
      for (Index index = 0; index < count; ++index) guarded(index);
    }
    team_member = 0;
    chosen_threads = own_choice;
    works_on_gpu() = was_on_gpu;
  }
  if (failure) std::rethrow_exception(failure);
}

bool& works_on_gpu() {
  thread_local bool flag = false;
  return flag;
}

int thread_index() {
  return team_member;
}

int thread_count() {
  if (chosen_threads > 0) return chosen_threads;
  thread_local const int most = most_threads_by_default();
  return std::min(omp_get_max_threads(), most);
}

void set_threads(int count) {
  chosen_threads = std::max(count, 1);
}

}  // namespace rhoflow
