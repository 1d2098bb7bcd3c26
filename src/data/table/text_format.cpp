#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "data/table/cells.hpp"
#include "data/table/columns.hpp"
#include "data/table/formats.hpp"
#include "data/table/header.hpp"
#include "data/table/number_reader.hpp"
#include "data/table/size_limits.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow::table {
namespace {

// Enough text to project the size of the whole from, and little enough to read in a moment.
constexpr std::size_t projection_bytes = 2'000'000;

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
        numbers_(options, delimiter, columns, lines.bytes()),
        table_(columns.empty_table()),
        extent_(columns.roles.size()),
        first_kept_(options.first_row),
        most_kept_(options.most_rows) {
    while (columns.roles[extent_ - 1] == Role::blank) --extent_;
  }

  Table read(const Header& header) {
    RecordReader records(lines_, delimiter_, [&](std::string_view line) {
      return lines_.number() <= header.line || is_comment(line);
    });
    for (Record row; records.next(row);) {
      require_closed(row, lines_);
      if (row.line <= header.line) continue;
      if (extent_ == 1 && row.blank_above > header.line) refuse_gap(row.blank_above);
      require_width(row);
      append(row);
      if (!projected_ && lines_.bytes().position() > projection_bytes && rows_ > 1) project_size();
    }
    if (rows_ == 0) lines_.refuse(header.line, "is the header, and no row follows; add rows of numbers");
    numbers_.require_settled();
    table_.values.conservativeResize(kept_, Eigen::NoChange);
    table_.file_rows = rows_;
    return std::move(table_);
  }

 private:
  // Below the header, a line such as "#12,0.5,1" may be a row whose label starts with '#'.
  bool is_comment(std::string_view line) const {
    if (static_cast<std::size_t>(std::ranges::count(line, delimiter_)) + 1 < extent_) return true;
    return columns_.roles.front() != Role::left_out && is_plainly_comment(line);
  }

  void append(const Record& row) {
    if (rows_ == 0) first_row_end_ = lines_.bytes().position();
    if (kept_ == table_.values.rows()) grow();
    // A row that is not kept is overwritten by the next.
    double* next = table_.values.row(kept_).data();
    if (rows_++ >= first_kept_ && kept_ < most_kept_) ++kept_;
    for (std::size_t column = 0; column < extent_; ++column) {
      if (columns_.roles[column] != Role::values) continue;
      *next++ = column == columns_.labels ? place_of_label(row, column) : numbers_.read(row, column);
    }
  }

  double place_of_label(const Record& row, std::size_t column) {
    const std::string label(row.cell(column));
    if (label.empty() || is_placeholder(label)) {
      lines_.refuse(row.line, fmt::format("has no label in {}; put one there, or delete the row",
                                          columns_.describe(column)));
    }
    const auto [place, is_new] = label_places_.try_emplace(label, table_.labels.size());
    if (is_new) table_.labels.push_back(label);
    return static_cast<double>(place->second);
  }

  // Eigen grows a row-major matrix by realloc, so the values are never held twice.
  void grow() {
    const auto width = static_cast<double>(table_.values.cols());
    require_allowed_size(static_cast<double>(kept_ + 1), width, lines_.bytes());
    Index more = kept_ + 64;
    while (more > 1 && !size_is_allowed(static_cast<double>(kept_ + more), width)) more /= 2;
    table_.values.conservativeResize(kept_ + more, Eigen::NoChange);
  }

  // A file that is too large is refused now, not after minutes. The scout spares one that only starts
  // out with short or repetitive rows.
  void project_size() {
    projected_ = true;
    if (most_kept_ != TableOptions().most_rows) return;
    const ByteStream& file = lines_.bytes();
    const auto width = static_cast<double>(table_.values.cols());
    const double rows_per_byte =
        static_cast<double>(rows_ - 1) / static_cast<double>(file.position() - first_row_end_);
    const double rows = rows_per_byte * file.projected_size();
    require_allowed_size(size_is_allowed(rows, width) ? rows : std::min(rows, file.scouted_lines()), width,
                         file);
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
    if (rows_ == 0 && !columns_.named) {
      return fmt::format("correct the row, or set data.skip_lines = {} if it is a title", row.line);
    }
    if (delimiter_ == ',' && row.extent() > extent_) {
      return "correct or delete the row, and put quotes around any cell that holds a comma";
    }
    return fmt::format("correct or delete the row, or set data.delimiter if {} does not separate the cells",
                       quote({&delimiter_, 1}));
  }

  [[noreturn]] void refuse_gap(std::size_t line) const {
    lines_.refuse(line,
                  "is blank, which in a file of one column could be a missing value; put a number there, or "
                  "delete the line");
  }

  LineReader& lines_;
  const Columns& columns_;
  char delimiter_;
  NumberReader numbers_;
  Table table_;
  std::map<std::string, std::size_t> label_places_;
  std::size_t extent_;  ///< The number of columns, less the blank ones at the end.
  Index first_kept_, most_kept_;
  Index rows_ = 0, kept_ = 0;
  std::size_t first_row_end_ = 0;
  bool projected_ = false;
};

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
  return RowReader(lines, sample.delimiter, columns, options).read(header);
}

}  // namespace rhoflow::table
