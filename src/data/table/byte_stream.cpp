#include "data/table/byte_stream.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "rhoflow/errors.hpp"

namespace rhoflow::table {
namespace {

constexpr unsigned block_bytes = 1U << 16;
constexpr double greatest_expansion = 1032;  // Deflate codes at most 258 bytes in two bits.
constexpr std::size_t scouted_bytes = 128'000'000;

std::string system_message() {
  return std::generic_category().message(errno);
}

}  // namespace

ByteStream::ByteStream(const std::filesystem::path& file)
    : path_(file), name_(file.string()), file_(gzopen(file.c_str(), "rbe"), gzclose) {
  if (!file_) refuse(fmt::format("cannot be opened ({}); check the path", system_message()));
  std::error_code unsized;
  if (std::filesystem::is_directory(file, unsized)) refuse("is a folder; name a file in it");
  const auto size = std::filesystem::file_size(file, unsized);
  if (!unsized) stored_size_ = static_cast<double>(size);
}

std::string_view ByteStream::peek(std::size_t count) {
  while (!ended_ && window_start_ + window_.size() < position_ + count) expand_more();
  return std::string_view(window_).substr(position_ - window_start_, count);
}

std::string_view ByteStream::read(std::size_t count) {
  const std::string_view bytes = peek(count);
  consume(bytes.size());
  return bytes;
}

void ByteStream::expand_more() {
  const std::size_t needed_from = mark_.value_or(position_);
  window_.erase(0, needed_from - window_start_);
  window_start_ = needed_from;

  const std::size_t held = window_.size();
  window_.resize(held + block_bytes);
  const int count = gzread(file_.get(), window_.data() + held, block_bytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse(fmt::format("cannot be read ({})", system_message()));
  if (status == Z_BUF_ERROR) refuse("the gzip data is cut short; copy or download the file again");
  if (status != Z_OK || count < 0) refuse("the gzip data is damaged; copy or download the file again");
  window_.resize(held + static_cast<std::size_t>(count));
  ended_ = window_.size() < held + block_bytes;
}

double ByteStream::largest_size() const {
  if (!stored_size_) return std::numeric_limits<double>::infinity();
  return *stored_size_ * (gzdirect(file_.get()) != 0 ? 1 : greatest_expansion);
}

double ByteStream::projected_size() const {
  const auto expanded = static_cast<double>(window_start_ + window_.size());
  if (ended_ || !stored_size_) return expanded;
  return expanded * *stored_size_ / std::max(1.0, static_cast<double>(gzoffset(file_.get())));
}

double ByteStream::scouted_lines() const {
  if (!stored_size_) return std::numeric_limits<double>::infinity();
  ByteStream scout(path_);
  const char line_end = scout.peek(block_bytes).find('\r') == std::string_view::npos ? '\n' : '\r';
  double lines = 0;
  do {
    lines += static_cast<double>(std::ranges::count(scout.read(block_bytes), line_end));
  } while (!scout.ended_ && scout.position_ < scouted_bytes);
  return lines * scout.projected_size() / std::max(1.0, static_cast<double>(scout.position_));
}

void ByteStream::refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", name_, problem));
}

}  // namespace rhoflow::table
