#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "table/columns.hpp"

namespace rhoflow::table {

/// In place of the delimiter, for a format whose numbers have a decimal point and no thousands separators.
inline constexpr char fixed_syntax = 0;

/// Reads the cells of one file as numbers, all by the same decimal mark. Unless data.decimal gives the mark,
/// the first cell that has one sets it, and a cell that disagrees is refused.
class NumberReader {
 public:
  NumberReader(const TableOptions& options, char delimiter, const Columns& columns, const ByteStream& file);

  double read(const Record& row, std::size_t column);

  /// Refuses a file in which nothing showed whether 1,234 is about one or about a thousand.
  void require_settled() const;
  /// Empty if nothing has shown one.
  std::string decimal_mark() const { return mark_ == 0 ? "" : std::string(1, mark_); }

 private:
  struct Cell {
    std::string text;
    std::size_t line = 0;
    std::size_t column = 0;
  };

  double read_and_learn(const Cell& cell);
  double read_non_number(const Cell& cell) const;
  [[noreturn]] void refuse(const Cell& cell, std::string_view problem) const;

  const Columns& columns_;
  const ByteStream& file_;
  char delimiter_;
  bool declared_;
  bool keeps_missing_, classifies_;
  char mark_ = 0;         ///< 0 until a cell has shown one.
  bool settled_ = false;  ///< A cell could be read by no other mark.
  Cell witness_;          ///< The cell that set the mark.
};

}  // namespace rhoflow::table
