#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "data/table/byte_stream.hpp"

namespace rhoflow::table {

/// The lines of UTF-8 text, however they end. Other bytes, and a line without end, are refused.
class LineReader {
 public:
  explicit LineReader(ByteStream& bytes) : bytes_(bytes) {}

  /// Without its line end or byte-order mark. Valid until the next call.
  std::optional<std::string_view> next();
  /// That of the line last read, from 1.
  std::size_t number() const { return number_; }
  const ByteStream& bytes() const { return bytes_; }

  /// As ByteStream's.
  void mark();
  void rewind();
  void unmark() { bytes_.unmark(); }

  /// Throws InputError "NAME, line LINE: PROBLEM".
  [[noreturn]] void refuse(std::size_t line, std::string_view problem) const;

 private:
  std::size_t length_of_next();
  void require_utf8(std::string_view line) const;

  ByteStream& bytes_;
  std::size_t number_ = 0;
  std::size_t marked_number_ = 0;
};

}  // namespace rhoflow::table
