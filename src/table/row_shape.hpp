#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "table/sample.hpp"

namespace rhoflow::table {

/// What the rows of a sample look like, for judging the lines at its top.
class RowShape {
 public:
  explicit RowShape(const Sample& sample);

  /// The number of columns, less those at the end that are always empty.
  std::size_t extent() const { return extent_; }

  /// Whether it is a data row, valid or not: it has numbers where the others do, or is mostly numbers.
  bool is_row(const Record& record) const;
  /// Whether it has about a row's width, and names rather than numbers above the columns of numbers.
  bool could_be_header(const Record& record) const;
  /// Whether it is a single piece of prose above a table of several columns.
  bool is_lone_text(const Record& record) const;
  /// The first column of numbers in which it has text.
  std::optional<std::size_t> stray_text(const Record& record) const;

 private:
  std::size_t width_;
  std::size_t extent_ = 0;
  std::vector<std::size_t> numeric_columns_;
};

/// If two or more cells, from `column` to the last, are consecutive integers: the first of them.
std::optional<long long> start_of_count(const Record& record, std::size_t column);

/// Whether the first cells of three or more rows count up from 0 or 1, as row labels do.
bool first_cells_count(Rows rows);

/// Whether each row would be a single number if it were not split at the delimiter.
bool rows_join_into_numbers(Rows rows, char delimiter, char decimal_mark);

}  // namespace rhoflow::table
