// cuda/runtime.hpp on the host, for the tests alone. It keeps a GPU's rules, and ends the process at a
// breach:
// - the host cannot touch the device's memory, and a task only that to which it holds a pointer;
// - a task holds no pointer to the host's memory, nor to any that has been released;
// - nothing lies past the end of an array, and new numbers are NaN;
// - tasks do not run in the order of their indices.
//
// These variables of the environment make it another device, or a faulty one:
//   STAND_IN_BYTES      its memory
//   STAND_IN_LIFE       the number of launches after which every call fails
//   STAND_IN_SKEW       a factor on every copy of numbers to it
//   STAND_IN_REPORT     a file to which it adds a line of JSON with its place and its traffic
#include <cblas.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "cuda/column_major.hpp"
#include "support/blas_threads.hpp"

namespace rhoflow::cuda {
namespace {

double setting(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtod(text, nullptr) : otherwise;
}

[[noreturn]] void breach(const char* rule) {
  std::fprintf(stderr, "the stand-in for a GPU: %s\n", rule);
  std::abort();
}

// An array ends where its pages do, before one that is never opened.
struct Block {
  std::byte* pages;
  Size length, bytes;
};

struct Device {
  std::mutex mutex;
  std::map<const void*, Block> blocks;
  std::multimap<Size, std::byte*> spare_pages;
  double capacity = setting("STAND_IN_BYTES", 8e9), life = setting("STAND_IN_LIFE", HUGE_VAL);
  double skew = setting("STAND_IN_SKEW", 1), used = 0, most_used = 0;
  Size place = -1, launches = 0, products = 0, counts_of_memory = 0, bytes_in = 0, bytes_out = 0;

  ~Device() {
    const char* path = std::getenv("STAND_IN_REPORT");
    if (path == nullptr) return;
    std::ofstream(path, std::ios::app)
        << "{\"place\": " << place << ", \"launches\": " << launches << ", \"products\": " << products
        << ", \"counts\": " << counts_of_memory << ", \"in\": " << bytes_in << ", \"out\": " << bytes_out
        << ", \"peak\": " << most_used << ", \"left\": " << used << "}\n";
  }
} device;

// One call on the device, with the arrays that it may touch.
class Access {
 public:
  Access() {
    if (device.place < 0) breach("it is used before it is opened");
    if (static_cast<double>(device.launches) >= device.life) throw DeviceFailure("the GPU failed on request");
  }
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() {
    for (const auto& [pages, length] : opened_) mprotect(pages, length, PROT_NONE);
  }

  static const Block* block_of(const void* pointer) {
    auto after = device.blocks.upper_bound(pointer);
    if (after == device.blocks.begin()) return nullptr;
    const Block& block = (--after)->second;
    return pointer <= block.pages + block.length ? &block : nullptr;
  }

  void open(const void* pointer, Size bytes = 0) {
    const Block* block = block_of(pointer);
    if (block == nullptr) breach("it was handed a pointer that is not to its memory");
    if (static_cast<const std::byte*>(pointer) + bytes > block->pages + block->length)
      breach("a call reaches past the end of an array");
    if (opened_.emplace(block->pages, block->length).second)
      mprotect(block->pages, block->length, PROT_READ | PROT_WRITE);
  }

 private:
  std::scoped_lock<std::mutex> lock_{device.mutex};
  std::map<std::byte*, Size> opened_;
};

// The addresses of a process's heap, stack and mappings. No count is as large, and no normal number as small.
bool is_address(std::uint64_t word) {
  return word >= std::uint64_t{1} << 40 && word < std::uint64_t{1} << 48;
}

std::byte* take_pages(Size length, Size page) {
  if (auto spare = device.spare_pages.extract(length)) return spare.mapped();
  void* pages = mmap(nullptr, length + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(pages);
}

}  // namespace

// So small that the tests' problems need several panels, and threads that take several items.
const Size full_launch = 200, most_in_panel = 2000;

std::string open_device(Size place) {
  const std::scoped_lock lock(device.mutex);
  device.place = place;
  return {};
}

double available_bytes() {
  const Access access;
  ++device.counts_of_memory;
  return device.capacity;
}

void* allocate(Size bytes) {
  Access access;
  if (bytes < 1) breach("it was asked for no memory");
  if (device.used + static_cast<double>(bytes) > device.capacity)
    throw DeviceFailure("the GPU failed while allocating memory (out of memory)");
  const Size page = sysconf(_SC_PAGESIZE), length = divide_up(bytes, page) * page;
  std::byte* pages = take_pages(length, page);
  std::byte* memory = pages + length - bytes;
  device.blocks[memory] = {pages, length, bytes};
  device.used += static_cast<double>(bytes);
  device.most_used = std::max(device.most_used, device.used);
  access.open(memory);
  std::memset(pages, 0xff, length);
  return memory;
}

void release(void* memory) noexcept {
  const std::scoped_lock lock(device.mutex);
  const auto block = device.blocks.extract(memory);
  if (!block) breach("it was asked to release what it had not allocated");
  device.used -= static_cast<double>(block.mapped().bytes);
  device.spare_pages.emplace(block.mapped().length, block.mapped().pages);
}

void give_back_memory() noexcept {}

void copy_bytes(void* to, const void* from, Size bytes, Direction direction) {
  Access access;
  if (direction != Direction::to_host) access.open(to, bytes);
  if (direction != Direction::to_device) access.open(from, bytes);
  std::memcpy(to, from, bytes);
  if (direction == Direction::to_host) device.bytes_out += bytes;
  if (direction != Direction::to_device) return;
  device.bytes_in += bytes;
  if (device.skew == 1) return;
  for (double& number : std::span(static_cast<double*>(to), bytes / sizeof(double))) {
    if (std::isnormal(number)) number *= device.skew;
  }
}

void multiply(const Product& product) {
  Access access;
  const ColumnMajorProduct call(product);
  const auto open = [&](const double* matrix, Size rows, Size columns, Size stride, bool is_transposed) {
    if (is_transposed) std::swap(rows, columns);
    if (rows < 1 || columns < 1 || stride < rows) breach("cuBLAS would refuse the sizes of a product");
    access.open(matrix, ((columns - 1) * stride + rows) * Size{sizeof(double)});
  };
  open(call.a, call.m, call.k, call.lda, call.transposes_a);
  open(call.b, call.k, call.n, call.ldb, call.transposes_b);
  open(product.out, call.m, call.n, call.ldc, false);
  const auto operation = [](bool transposes) { return transposes ? CblasTrans : CblasNoTrans; };
  const SerialBlas one_thread;
  cblas_dgemm(CblasColMajor, operation(call.transposes_a), operation(call.transposes_b), call.m, call.n,
              call.k, product.scale, call.a, call.lda, call.b, call.ldb, product.keep, product.out, call.ldc);
  ++device.products;
}

void launch_on_host(const HostLaunch& launch) {
  constexpr std::size_t most_bytes_of_task = 4000;
  Access access;
  if (launch.task.size() > most_bytes_of_task) breach("a task is too large for a kernel's arguments");
  for (std::size_t at = 0; at + sizeof(void*) <= launch.task.size(); at += sizeof(void*)) {
    const void* pointer = nullptr;
    std::memcpy(&pointer, &launch.task[at], sizeof pointer);
    if (is_address(reinterpret_cast<std::uint64_t>(pointer))) access.open(pointer);
  }
  for (const Size parity : {1, 2}) {
    for (Size index = launch.count - parity; index >= 0; index -= 2) launch.call(launch.task.data(), index);
  }
  ++device.launches;
}

}  // namespace rhoflow::cuda
