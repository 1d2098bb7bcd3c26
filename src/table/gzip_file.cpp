#include "table/gzip_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include "rhoflow/errors.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t compressed_block = 1U << 16;
constexpr Bytef first_magic = 0x1F, second_magic = 0x8B;
constexpr int gzip_wrapper = 16;

std::string system_message() {
  return std::generic_category().message(errno);
}

}  // namespace

GzipFile::GzipFile(const std::filesystem::path& path)
    : name_(path.string()), file_(std::fopen(path.c_str(), "rbe"), std::fclose), input_(compressed_block) {
  if (!file_) refuse(fmt::format("cannot be opened ({}); check the path", system_message()));
  if (std::error_code unknown; std::filesystem::is_directory(path, unknown))
    refuse("is a folder; name a file in it");
  is_packed_ = has_input() && input_[0] == first_magic && input_[1] == second_magic;
  if (is_packed_ && inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
}

GzipFile::~GzipFile() {
  if (is_packed_) inflateEnd(&stream_);
}

std::size_t GzipFile::read(std::span<char> out) {
  stream_.next_out = reinterpret_cast<Bytef*>(out.data());
  stream_.avail_out = static_cast<uInt>(out.size());
  if (is_packed_) {
    while (stream_.avail_out > 0 && (is_in_member_ || start_member())) expand();
  } else {
    while (stream_.avail_out > 0 && has_input()) copy();
  }
  return out.size() - stream_.avail_out;
}

bool GzipFile::has_input() {
  if (stream_.avail_in > 0) return true;
  const std::size_t count = std::fread(input_.data(), 1, input_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) refuse(fmt::format("cannot be read ({})", system_message()));
  stream_.next_in = input_.data();
  stream_.avail_in = static_cast<uInt>(count);
  fetched_ += count;
  return count > 0;
}

bool GzipFile::start_member() {
  for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
  if (!has_input()) return false;
  if (*stream_.next_in != first_magic) {
    refuse(
        fmt::format("the gzip data ends after {} bytes, and other bytes follow it; if rows were appended, "
                    "join the parts with zcat -f, and if not, copy or download the file again",
                    offset()));
  }
  inflateReset(&stream_);
  is_in_member_ = true;
  return true;
}

void GzipFile::copy() {
  const uInt count = std::min(stream_.avail_in, stream_.avail_out);
  stream_.next_out = std::copy_n(stream_.next_in, count, stream_.next_out);
  stream_.next_in += count;
  stream_.avail_in -= count;
  stream_.avail_out -= count;
}

void GzipFile::expand() {
  if (!has_input()) refuse("the gzip data is cut short; copy or download the file again");
  const int status = inflate(&stream_, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END)
    refuse("the gzip data is damaged; copy or download the file again");
  is_in_member_ = status == Z_OK;
}

void GzipFile::refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", name_, problem));
}

}  // namespace rhoflow::table
