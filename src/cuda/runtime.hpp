#pragma once

#include <span>
#include <string>

#include "cuda/portable.hpp"
#include "rhoflow/errors.hpp"

// All that rhoflow asks of a device. runtime.cu does it with CUDA, absent.cpp refuses, and the tests have a
// stand-in. Work is done in the order in which it is asked for, by whatever thread.
namespace rhoflow::cuda {

/// The device has failed, and its memory counts as lost. As after a failed write, what was stored is intact
/// and the run can be resumed.
class DeviceFailure : public StorageError {
 public:
  using StorageError::StorageError;
};

/// Takes a device, unless the process has one. Processes with consecutive places take different ones, as far
/// as there are any. Returns why there is none, or nothing.
std::string open_device(Size place);

/// The free memory, plus what this process holds.
double available_bytes();

/// About as many threads as fill the device, and the most numbers in an array that has one for each pair of a
/// particle and a row. The order of sums follows from them, so they are the same for every GPU.
extern const Size full_launch, most_in_panel;

/// For at least one byte.
void* allocate(Size bytes);
void release(void* memory) noexcept;
/// Lets other programs have the memory that has been released.
void give_back_memory() noexcept;

enum class Direction { to_device, to_host, within_device };
/// Host memory may be used again as soon as this returns.
void copy_bytes(void* to, const void* from, Size bytes, Direction direction);

/// A row-major matrix on the device, whose rows lie `stride` apart, or its transpose.
struct Factor {
  const double* data;
  Size stride;
  bool is_transposed = false;
};

/// out = scale · a b + keep · out, where a is rows × depth and b is depth × columns, after any transposing.
struct Product {
  Size rows, columns, depth;
  Factor a, b;
  double* out;
  Size out_stride;
  double scale = 1, keep = 0;  ///< With `keep` 0, `out` is not read.
};
/// Every size is at least 1.
void multiply(const Product& product);

/// A launch as g++ compiles it: the bytes of a task, and how to call it.
struct HostLaunch {
  std::span<const std::byte> task;
  void (*call)(const void* task, Size index);
  Size count;
};
void launch_on_host(const HostLaunch& launch);

/// Around a launch as nvcc compiles it.
void before_launch();
void after_launch();

}  // namespace rhoflow::cuda
