#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "data/table/columns.hpp"

namespace rhoflow::table {

/// Reads the cells of one file as numbers, all by the same decimal mark. Unless data.decimal gives the mark,
/// the first cell that has one sets it, and a cell that disagrees is refused.
class NumberReader {
 public:
  NumberReader(const TableOptions& options, char delimiter, const Columns& columns, const ByteStream& file);

  double read(const Record& row, std::size_t column);

  /// Refuses a file in which nothing showed whether 1,234 is about one or about a thousand.
  void require_settled() const;

 private:
  struct Cell {
    std::string text;
    std::size_t line = 0;
    std::size_t column = 0;
  };

  double read_and_learn(const Cell& cell);
  [[noreturn]] void refuse_non_number(const Cell& cell) const;
  [[noreturn]] void refuse(const Cell& cell, std::string_view problem) const;

  const Columns& columns_;
  const ByteStream& file_;
  char delimiter_;
  bool declared_;
  char mark_ = 0;         ///< 0 until a cell has shown one.
  bool settled_ = false;  ///< A cell could be read by no other mark.
  Cell witness_;          ///< The cell that set the mark.
};

}  // namespace rhoflow::table
