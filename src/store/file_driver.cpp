#include "store/file_driver.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <limits>
#include <new>

#include "store/posix_file.hpp"

namespace rhoflow::hdf5 {
namespace {

std::atomic<hid_t> registered = H5I_INVALID_HID;
thread_local int first_failure = 0;

struct File : H5FD_t {
  int descriptor;
  haddr_t allocated, length;
};

File& ours(H5FD_t* file) {
  return *static_cast<File*>(file);
}

H5FD_t* open_for_driver(const char* name, unsigned flags, hid_t /*access*/, haddr_t /*most*/) {
  const bool is_new = (flags & H5F_ACC_TRUNC) != 0;
  if (is_new) first_failure = 0;
  const int descriptor = open(name, (is_new ? O_RDWR | O_CREAT | O_TRUNC : O_RDONLY) | O_CLOEXEC, 0666);
  if (descriptor < 0) return nullptr;
  const auto length = static_cast<haddr_t>(lseek(descriptor, 0, SEEK_END));
  H5FD_t* file = new (std::nothrow) File{{}, descriptor, 0, length};
  if (file == nullptr) close(descriptor);
  return file;
}

herr_t close_file(H5FD_t* file) {
  const bool is_written = (file->access_flags & H5F_ACC_RDWR) != 0;
  if (close(ours(file).descriptor) != 0 && is_written && first_failure == 0) first_failure = errno;
  delete &ours(file);
  return 0;
}

// Reads past the end give zeros, as HDF5 expects. But it is an error if the file has shrunk since it was
// opened.
herr_t read_bytes(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, size_t size, void* to) {
  const std::span bytes(static_cast<std::byte*>(to), size);
  const haddr_t stored = std::min<haddr_t>(size, ours(file).length - std::min(at, ours(file).length));
  std::ranges::fill(bytes.subspan(stored), std::byte{0});
  return read_at(ours(file).descriptor, static_cast<std::int64_t>(at), bytes.first(stored)) ? 0 : -1;
}

herr_t write_bytes(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, size_t size,
                   const void* from) {
  if (first_failure != 0) return 0;
  first_failure = write_at(ours(file).descriptor, static_cast<std::int64_t>(at),
                           {static_cast<const std::byte*>(from), size});
  if (first_failure == 0) ours(file).length = std::max(ours(file).length, at + size);
  return 0;
}

herr_t set_length(H5FD_t* file, hid_t /*transfer*/, hbool_t /*is_closing*/) {
  File& own = ours(file);
  if (first_failure != 0 || own.length == own.allocated) return 0;
  if (ftruncate(own.descriptor, static_cast<off_t>(own.allocated)) != 0) first_failure = errno;
  own.length = own.allocated;
  return 0;
}

H5FD_class_t describe_driver() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // An ID that HDF5 does not reserve. Files do not store it.
#endif
  driver.name = "rhoflow";
  driver.maxaddr = std::numeric_limits<off_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.terminate = [] {
    registered = H5I_INVALID_HID;
    return 0;
  };
  driver.open = open_for_driver;
  driver.close = close_file;
  driver.read = read_bytes;
  driver.write = write_bytes;
  driver.truncate = set_length;
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const File*>(file)->length; };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const File*>(file)->allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    ours(file).allocated = end;
    return 0;
  };
  // These two make it lay a file out as the default driver does.
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_DATA_SIEVE |
                H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
  };
  std::ranges::copy(std::initializer_list<H5FD_mem_t> H5FD_FLMAP_DICHOTOMY, driver.fl_map);
  return driver;
}

}  // namespace

hid_t file_driver() {
  if (registered == H5I_INVALID_HID) {
    const H5FD_class_t driver = describe_driver();
    registered = H5FDregister(&driver);
  }
  return registered;
}

int failed_write() {
  return first_failure;
}

}  // namespace rhoflow::hdf5
