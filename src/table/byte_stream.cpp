#include "table/byte_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <system_error>

#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"

namespace rhoflow::table {
namespace {

constexpr unsigned block_bytes = 1U << 16;
constexpr double greatest_expansion = 1032;  // Deflate codes at most 258 bytes in two bits.
constexpr std::size_t bytes_for_estimate = 128'000'000;

}  // namespace

ByteStream::ByteStream(const std::filesystem::path& file)
    : path_(file), name_(file.string()), file_(std::in_place, file) {
  std::error_code unsized;
  const auto size = std::filesystem::file_size(file, unsized);
  if (!unsized) stored_size_ = static_cast<double>(size);
}

ByteStream::ByteStream(std::string name, std::span<const std::byte> content)
    : name_(std::move(name)), unread_(content), stored_size_(content.size()) {}

std::size_t ByteStream::fetch(std::span<char> out) {
  if (file_) return file_->read(out);
  const std::size_t count = std::min(out.size(), unread_.size());
  std::ranges::copy(unread_.first(count), std::as_writable_bytes(out).begin());
  unread_ = unread_.subspan(count);
  return count;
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
  check_cancelled();
  const std::size_t needed_from = mark_.value_or(position_);
  window_.erase(0, needed_from - window_start_);
  window_start_ = needed_from;

  const std::size_t held = window_.size();
  window_.resize(held + block_bytes);
  window_.resize(held + fetch({window_.data() + held, block_bytes}));
  ended_ = window_.size() < held + block_bytes;
}

double ByteStream::largest_size() const {
  if (!stored_size_) return std::numeric_limits<double>::infinity();
  return *stored_size_ * (file_ && file_->is_packed() ? greatest_expansion : 1);
}

double ByteStream::projected_size() const {
  const auto expanded = static_cast<double>(window_start_ + window_.size());
  if (ended_ || !stored_size_ || !file_) return expanded;
  return expanded * *stored_size_ / std::max(1.0, static_cast<double>(file_->offset()));
}

double ByteStream::estimated_lines() const {
  if (!stored_size_) return std::numeric_limits<double>::infinity();
  ByteStream ahead(path_);
  const char line_end = ahead.peek(block_bytes).find('\r') == std::string_view::npos ? '\n' : '\r';
  double lines = 0;
  do {
    lines += static_cast<double>(std::ranges::count(ahead.read(block_bytes), line_end));
  } while (!ahead.ended_ && ahead.position_ < bytes_for_estimate);
  return lines * ahead.projected_size() / std::max(1.0, static_cast<double>(ahead.position_));
}

void ByteStream::refuse(std::string_view problem) const {
  throw InputError(fmt::format("{}: {}", name_, problem));
}

}  // namespace rhoflow::table
