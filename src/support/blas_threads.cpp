#include "support/blas_threads.hpp"

#include <cblas.h>
#include <omp.h>

#include <mutex>

// What OpenBLAS calls before a fork. Its builds without threads lack it.
extern "C" [[gnu::weak]] int blas_thread_shutdown_();

namespace rhoflow {
namespace {

std::mutex mutex;
int holding_threads = 0, saved_count = 1;
thread_local int own_holds = 0;

bool has_own_threads() {
  return openblas_get_parallel() == OPENBLAS_THREAD;
}

// That build follows the calling thread's OpenMP count, which no other thread sees.
bool follows_openmp() {
  return openblas_get_parallel() == OPENBLAS_OPENMP;
}

}  // namespace

void keep_blas_serial() {
  if (!has_own_threads()) return;
  openblas_set_num_threads(1);
  // Left alive, its idle threads spin for their first tenth of a second, on the cores that ours need.
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

BlasHold::BlasHold() : is_counted_(own_holds++ == 0 && has_own_threads()) {
  if (!is_counted_) return;
  const std::lock_guard lock(mutex);
  ++holding_threads;
  if (const int count = openblas_get_num_threads(); count > 1) {
    saved_count = count;
    openblas_set_num_threads(1);
  }
}

BlasHold::BlasHold(const BlasHold* /*outer*/) {
  ++own_holds;
}

BlasHold::~BlasHold() {
  --own_holds;
  if (!is_counted_) return;
  const std::lock_guard lock(mutex);
  if (--holding_threads > 0) return;
  // Keep a count that other code has set meanwhile.
  if (saved_count > 1 && openblas_get_num_threads() == 1) openblas_set_num_threads(saved_count);
  saved_count = 1;
}

SerialBlas::SerialBlas() : openmp_threads_(follows_openmp() ? omp_get_max_threads() : 1) {
  if (openmp_threads_ > 1) omp_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (openmp_threads_ > 1) omp_set_num_threads(openmp_threads_);
}

}  // namespace rhoflow
