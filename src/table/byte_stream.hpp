#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "table/gzip_file.hpp"

namespace rhoflow::table {

/// The bytes of a file or pipe, expanded if they are gzipped. Throws InputError.
class ByteStream {
 public:
  explicit ByteStream(const std::filesystem::path& file);
  /// Bytes in memory, which must outlive this.
  ByteStream(std::string name, std::span<const std::byte> content);

  /// The file's name as messages give it.
  const std::string& name() const { return name_; }

  /// The next bytes, not consumed: fewer than `count` only at the end. Valid until the next peek.
  std::string_view peek(std::size_t count);
  /// As peek, but consumed.
  std::string_view read(std::size_t count);
  void consume(std::size_t count) { position_ += count; }
  std::size_t position() const { return position_; }

  /// Holds every byte from here on in memory, so that `rewind` works on a pipe too.
  void mark() { mark_ = position_; }
  void rewind() { position_ = mark_.value_or(position_); }
  void unmark() { mark_.reset(); }

  /// A size that the content cannot exceed; infinite for a pipe.
  double largest_size() const;
  /// The content's size if the rest expands as the part read so far did.
  double projected_size() const;
  /// The number of lines, extrapolated from a second, much longer read of the file; infinite for a pipe.
  /// Takes a fraction of a second.
  double estimated_lines() const;

  /// Throws InputError "NAME: PROBLEM".
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  void expand_more();
  std::size_t fetch(std::span<char> out);

  std::filesystem::path path_;
  std::string name_;
  std::optional<GzipFile> file_;
  std::span<const std::byte> unread_;  ///< Of bytes in memory.
  std::optional<double> stored_size_;  ///< On disk. A pipe has none.
  std::string window_;
  std::size_t window_start_ = 0;
  std::size_t position_ = 0;
  std::optional<std::size_t> mark_;
  bool ended_ = false;
};

}  // namespace rhoflow::table
