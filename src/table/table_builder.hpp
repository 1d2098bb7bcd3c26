#pragma once

#include <map>
#include <set>
#include <string>

#include "table/columns.hpp"
#include "table/number_reader.hpp"

namespace rhoflow::table {

/// Turns the rows of any text format into a table, as they are read from `lines`.
class TableBuilder {
 public:
  TableBuilder(const LineReader& lines, char delimiter, const Columns& columns, const TableOptions& options);

  void append(const Record& row);
  Index rows() const { return rows_; }
  Table finish();

 private:
  double place_of_label(const Record& row, std::size_t column);
  void settle_dash();
  double lack_label(std::string_view cell, std::size_t line, std::size_t column) const;
  /// Returns the end of what it wrote.
  double* write_indicators(const Record& row, std::size_t column, double* next) const;
  void grow();
  void project_size();

  const LineReader& lines_;
  const Columns& columns_;
  NumberReader numbers_;
  Table table_;
  std::map<std::string, std::size_t> label_places_;
  std::set<std::string> known_labels_;  ///< Those that the caller gave or the file declared.
  std::size_t first_dash_line_ = 0;     ///< Of a label "-" that is not among them.
  bool keeps_missing_;
  Index first_kept_, most_kept_;
  Index rows_ = 0, kept_ = 0;
  std::size_t first_row_end_ = 0;
  bool projected_ = false;
};

}  // namespace rhoflow::table
