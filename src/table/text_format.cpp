#include <fmt/format.h>

#include <algorithm>

#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/columns.hpp"
#include "table/formats.hpp"
#include "table/header.hpp"
#include "table/table_builder.hpp"

namespace rhoflow::table {
namespace {

void skip_lines(LineReader& lines, Index count) {
  if (count < 0) throw InputError(fmt::format("data.skip_lines is {}; it cannot be negative", count));
  while (count > 0 && lines.next()) --count;
}

// Reads the rows below the header into a table.
class RowReader {
 public:
  RowReader(LineReader& lines, char delimiter, const Columns& columns, const TableOptions& options)
      : lines_(lines),
        columns_(columns),
        delimiter_(delimiter),
        builder_(lines, delimiter, columns, options),
        extent_(columns.roles.size()),
        keeps_missing_(options.keeps_missing),
        counts_rows_(options.counts_rows) {
    while (columns.roles[extent_ - 1] == Role::blank) --extent_;
  }

  Table read(const Header& header) {
    RecordReader records(lines_, delimiter_, [&](std::string_view line) {
      return lines_.number() <= header.line || is_comment(line);
    });
    for (Record row; records.next(row);) {
      require_closed(row, lines_);
      if (row.line <= header.line) continue;
      if (extent_ == 1 && !counts_rows_ && row.blank_above > header.line) append_gap(row);
      require_width(row);
      builder_.append(row);
    }
    if (builder_.rows() == 0)
      lines_.refuse(header.line, "is the header, and no row follows; add rows of numbers");
    return builder_.finish();
  }

 private:
  // Below the header, a line such as "#12,0.5,1" may be a row whose label starts with '#'.
  bool is_comment(std::string_view line) const {
    if (static_cast<std::size_t>(std::ranges::count(line, delimiter_)) + 1 < extent_) return true;
    return columns_.roles.front() != Role::left_out && is_plainly_comment(line);
  }

  void require_width(const Record& row) const {
    const std::size_t count = row.extent() > extent_ ? row.extent() : row.cells.size();
    if (count < extent_ || row.extent() > extent_) {
      lines_.refuse(row.line, fmt::format("has {} {} where {} {}; {}", count, count == 1 ? "cell" : "cells",
                                          columns_.named ? "the header has" : "the other rows have", extent_,
                                          remedy_for_ragged(row)));
    }
    for (std::size_t column = 0; column < extent_; ++column) {
      if (columns_.roles[column] != Role::blank || row.cells[column].empty()) continue;
      lines_.refuse(row.line,
                    fmt::format(R"(has {0} in column {1}, which is empty above; delete the cell, or )"
                                R"(add "{1}" to data.ignore)",
                                quote(row.cells[column]), column + 1));
    }
  }

  std::string remedy_for_ragged(const Record& row) const {
    if (delimiter_ == ',' && extent_ <= 2 && row.cells.size() <= 2 && parse_integer(row.cell(0))) {
      return R"(correct or delete the row, or set data.decimal = "," if each row is one number)";
    }
    if (builder_.rows() == 0 && !columns_.named) {
      return fmt::format("correct the row, or set data.skip_lines = {} if it is a title", row.line);
    }
    if (delimiter_ == ',' && row.extent() > extent_) {
      return "correct or delete the row, and put quotes around any cell that holds a comma";
    }
    return fmt::format("correct or delete the row, or set data.delimiter if {} does not separate the cells",
                       quote({&delimiter_, 1}));
  }

  void append_gap(const Record& below) {
    if (!keeps_missing_) {
      lines_.refuse(below.blank_above,
                    "is blank, which in a file of one column could be a missing value; put a number there, "
                    R"(delete the line, or set data.missing = "drop")");
    }
    for (std::size_t k = 0; k < below.blanks; ++k) builder_.append({});
  }

  LineReader& lines_;
  const Columns& columns_;
  char delimiter_;
  TableBuilder builder_;
  std::size_t extent_;  ///< The number of columns, less the blank ones at the end.
  bool keeps_missing_, counts_rows_;
};

// The training file's decimal mark, unless these rows show the other. A cell such as 1.500 is read as 1500
// only if this file confirms that mark, or has the training file's delimiter.
std::optional<std::string> inherited_decimal(Rows rows, const Columns& columns, const std::string& delimiter,
                                             const Precedent& precedent, const LineReader& lines) {
  if (precedent.decimal.empty()) return std::nullopt;
  const char mark = precedent.decimal.front(), other = mark == '.' ? ',' : '.';
  bool is_confirmed = delimiter.empty() || delimiter == precedent.delimiter;
  std::string_view doubtful;
  std::size_t line = 0;
  for (const Record& row : rows) {
    for (std::size_t column = 0; column < columns.roles.size(); ++column) {
      if (columns.roles[column] != Role::values) continue;
      const std::string_view cell = row.cell(column);
      const bool fits = parse_number(cell, mark).has_value(),
                 fits_other = parse_number(cell, other).has_value();
      if (!fits && fits_other) return std::nullopt;
      is_confirmed = is_confirmed || (fits && !fits_other);
      if (line > 0 || !fits || cell.find(other) == std::string_view::npos) continue;
      doubtful = cell;
      line = row.line;
    }
  }
  if (is_confirmed || line == 0) return precedent.decimal;
  lines.refuse(
      line, fmt::format(
                R"({} has a thousands separator by the training file's decimal mark, but this )"
                R"(file has another delimiter; set data.decimal = "{}" for thousands, or "{}" for decimals)",
                quote(doubtful), mark, other));
}

}  // namespace

Table read_text(ByteStream& file, const TableOptions& options) {
  LineReader lines(file);
  skip_lines(lines, options.skip_lines.value_or(0));
  lines.mark();
  const Sample sample = take_sample(lines, options);
  require_closed(sample.records.back(), lines);
  const Header header = find_header(sample, options, lines);
  const Columns columns = text_columns(sample, header, options, lines);
  lines.rewind();
  lines.unmark();
  const bool is_split = columns.roles.size() > 1;
  const std::string delimiter = is_split ? delimiter_name(sample.delimiter) : "";
  TableOptions settled = options;
  if (!options.decimal && options.precedent) {
    settled.decimal = inherited_decimal(Rows(sample.records).subspan(header.first_row), columns, delimiter,
                                        *options.precedent, lines);
  }
  Table table = RowReader(lines, sample.delimiter, columns, settled).read(header);
  table.delimiter = delimiter;
  return table;
}

}  // namespace rhoflow::table
