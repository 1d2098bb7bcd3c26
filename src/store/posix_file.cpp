#include "store/posix_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace rhoflow {

namespace fs = std::filesystem;

StorageError write_error(const fs::path& path, int code) {
  return StorageError{fmt::format("cannot write {}: {}", path.string(), std::strerror(code))};
}

fs::path sibling(const fs::path& path, const char* suffix) {
  return fs::path(path) += suffix;
}

StagedFile::StagedFile(fs::path path) : path_(std::move(path)), temporary_(sibling(path_, ".partial")) {
  unlink(temporary_.c_str());  // A killed run may have left one.
  descriptor_ = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw write_error(path_, errno);
}

StagedFile::~StagedFile() {
  close(descriptor_);
  if (!is_published_) unlink(temporary_.c_str());
}

void StagedFile::allocate() {
  int code = EINTR;
  while (code == EINTR) code = posix_fallocate(descriptor_, 0, lseek(descriptor_, 0, SEEK_END));
  if (code != 0 && code != EOPNOTSUPP && code != EINVAL) throw write_error(path_, code);
}

void StagedFile::write(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw write_error(path_, errno);
    offset += written;
    bytes = bytes.subspan(written);
  }
}

void StagedFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw StorageError(fmt::format("cannot read back {}", path_.string()));
    offset += got;
    bytes = bytes.subspan(got);
  }
}

void StagedFile::sync() {
  if (fdatasync(descriptor_) != 0) throw write_error(path_, errno);
}

void StagedFile::publish() {
  sync();
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) throw write_error(path_, errno);
  is_published_ = true;
}

}  // namespace rhoflow
