#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "data/table/sample.hpp"

namespace rhoflow::table {

/// What the rows of a sample look like, for judging the lines at its top.
class RowShape {
 public:
  explicit RowShape(const Sample& sample);

  /// The number of columns, less those at the end that are always empty.
  std::size_t extent() const { return extent_; }

  /// Whether it is a row, sound or not: it has numbers where the others do, or is mostly numbers.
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

}  // namespace rhoflow::table
