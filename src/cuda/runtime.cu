// All of CUDA's runtime and cuBLAS. The runtime is linked statically and looks for the driver at its first
// call, and cuBLAS is loaded with the device, so the program starts without either.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <mutex>

#include "cuda/column_major.hpp"

namespace rhoflow::cuda {
namespace {

// It lasts as long as the process. All work goes to the default stream, which orders it across threads.
struct Device {
  std::mutex mutex;
  std::atomic<pid_t> process = 0;  // The process that opened it.
  int number = 0;
  cudaMemPool_t pool = nullptr;  // Not the default pool, whose settings other libraries share.
  cublasHandle_t blas = nullptr;
  decltype(&cublasDgemm_v2) dgemm = nullptr;
} device;

constexpr const char* advice_to_spawn =
    "CUDA cannot be used in a process that was forked from one that had used it, so start the process anew, "
    "as Python's multiprocessing.get_context(\"spawn\") does";

// A child gets this error if its parent's CUDA was started by another library, such as PyTorch.
std::string describe(cudaError_t status) {
  const std::string text = cudaGetErrorString(status);
  return status == cudaErrorInitializationError ? text + "; " + advice_to_spawn : text;
}

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report.
  throw DeviceFailure(std::string("the GPU failed while ") + doing + " (" + describe(status) + ")");
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceFailure(std::string("cuBLAS failed while ") + doing + " (status " + std::to_string(status) +
                      ")");
}

// Each thread has a current device of its own.
void bind() {
  check(cudaSetDevice(device.number), "being selected");
}

void* symbol(void* library, const char* name) {
  void* found = dlsym(library, name);
  if (found == nullptr) throw DeviceFailure(std::string("cuBLAS has no ") + name);
  return found;
}

void load_blas() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string on_path = dlerror();
    library = dlopen((RHOFLOW_CUDA_LIBRARIES "/" + name).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      throw DeviceFailure("cuBLAS cannot be loaded from LD_LIBRARY_PATH (" + on_path +
                          "), nor from where it was at the build (" + dlerror() + ")");
    }
  }
  device.dgemm = reinterpret_cast<decltype(&cublasDgemm_v2)>(symbol(library, "cublasDgemm_v2"));
  const auto create = reinterpret_cast<decltype(&cublasCreate_v2)>(symbol(library, "cublasCreate_v2"));
  check(create(&device.blas), "starting");
}

// Steppers make and drop arrays at every step, so the pool keeps what they release.
void make_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device.number;
  check(cudaMemPoolCreate(&device.pool, &properties), "making a pool of memory");
  std::uint64_t kept = UINT64_MAX;
  check(cudaMemPoolSetAttribute(device.pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "making a pool of memory");
}

__global__ void do_nothing() {}

}  // namespace

const Size full_launch = 1 << 17, most_in_panel = 1 << 25;

std::string open_device(Size place) {
  // Before the lock, which a thread of the parent may have held at the fork.
  if (const pid_t opener = device.process; opener != 0 && opener != getpid()) return advice_to_spawn;
  const std::scoped_lock lock(device.mutex);
  if (device.process != 0) return {};
  int count = 0, current = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
    return "CUDA " + std::to_string(CUDART_VERSION / 1000) + " finds no GPU with a driver that it can use (" +
           describe(status) + ")";
  }
  try {
    check(cudaGetDevice(&current), "being selected");
    device.number = static_cast<int>((current + place) % count);
    bind();
    do_nothing<<<1, 1>>>();
    check(cudaGetLastError(),
          "loading code that was built for the architectures " RHOFLOW_CUDA_ARCHITECTURES);
    if (device.blas == nullptr) load_blas();
    make_pool();
  } catch (const DeviceFailure& failure) {
    return failure.what();
  }
  device.process = getpid();
  return {};
}

double available_bytes() {
  bind();
  std::size_t free = 0, total = 0;
  std::uint64_t reserved = 0;
  const char* doing = "counting its memory";
  check(cudaMemGetInfo(&free, &total), doing);
  check(cudaMemPoolGetAttribute(device.pool, cudaMemPoolAttrReservedMemCurrent, &reserved), doing);
  return static_cast<double>(free) + static_cast<double>(reserved);
}

void* allocate(Size bytes) {
  bind();
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, device.pool, nullptr), "allocating memory");
  return memory;
}

// A destructor cannot report a failure. One that matters fails the next call too.
void release(void* memory) noexcept {
  if (cudaSetDevice(device.number) != cudaSuccess || cudaFreeAsync(memory, nullptr) != cudaSuccess)
    cudaGetLastError();
}

void give_back_memory() noexcept {
  if (cudaSetDevice(device.number) != cudaSuccess || cudaStreamSynchronize(nullptr) != cudaSuccess ||
      cudaMemPoolTrimTo(device.pool, 0) != cudaSuccess) {
    cudaGetLastError();
  }
}

// A copy waits for the kernels before it, so it is here that their failures show.
void copy_bytes(void* to, const void* from, Size bytes, Direction direction) {
  bind();
  const cudaMemcpyKind kind = direction == Direction::to_device ? cudaMemcpyHostToDevice
                              : direction == Direction::to_host ? cudaMemcpyDeviceToHost
                                                                : cudaMemcpyDeviceToDevice;
  check(cudaMemcpy(to, from, bytes, kind), "computing or copying");
}

void multiply(const Product& product) {
  bind();
  const ColumnMajorProduct call(product);
  const auto operation = [](bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const std::scoped_lock lock(device.mutex);
  check(device.dgemm(device.blas, operation(call.transposes_a), operation(call.transposes_b), call.m, call.n,
                     call.k, &product.scale, call.a, call.lda, call.b, call.ldb, &product.keep, product.out,
                     call.ldc),
        "multiplying matrices");
}

void before_launch() {
  bind();
}

void after_launch() {
  check(cudaGetLastError(), "starting a kernel");
}

}  // namespace rhoflow::cuda
