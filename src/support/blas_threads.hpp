#pragma once

// OpenBLAS's results change with its thread count, so our calls must use one thread. But NumPy or other code
// in the process may share the library, so its count must be restored afterwards.
namespace rhoflow {

/// For a program that has the process to itself, before it starts any thread: one thread for good.
void keep_blas_serial();

/// An OpenBLAS built with pthreads has one thread count for the process. It is 1 while any BlasHold lives,
/// and is then restored. Only the first on each thread takes a lock.
class BlasHold {
 public:
  BlasHold();
  /// For another thread, while `outer` lives. It takes no lock.
  explicit BlasHold(const BlasHold* outer);
  BlasHold(const BlasHold&) = delete;
  BlasHold& operator=(const BlasHold&) = delete;
  ~BlasHold();

 private:
  bool is_counted_ = false;
};

/// While this lives, any build of OpenBLAS works on the calling thread alone. Start no loop meanwhile.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();

 private:
  BlasHold hold_;
  int openmp_threads_;
};

}  // namespace rhoflow
