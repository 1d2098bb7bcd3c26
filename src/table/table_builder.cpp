#include "table/table_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/size_limits.hpp"

namespace rhoflow::table {
namespace {

// Enough text to project the size of the whole from, and little enough to read in a moment.
constexpr std::size_t projection_bytes = 2'000'000;

}  // namespace

TableBuilder::TableBuilder(const LineReader& lines, char delimiter, const Columns& columns,
                           const TableOptions& options)
    : lines_(lines),
      columns_(columns),
      numbers_(options, delimiter, columns, lines.bytes()),
      table_(columns.empty_table()),
      keeps_missing_(options.keeps_missing),
      first_kept_(options.first_row),
      most_kept_(options.most_rows) {
  for (const std::string& label : options.labels) known_labels_.insert(label_from(label));
  if (const auto* declared = columns.target ? columns.declared_values(*columns.target) : nullptr) {
    for (const std::string& label : *declared) known_labels_.insert(label_from(label));
  }
}

void TableBuilder::append(const Record& row) {
  if (rows_ == 0) first_row_end_ = lines_.bytes().position();
  if (kept_ == table_.values.rows()) grow();
  // A row that is not kept is overwritten by the next.
  double* next = table_.values.row(kept_).data();
  if (rows_++ >= first_kept_ && kept_ < most_kept_) ++kept_;
  for (std::size_t column = 0; column < columns_.roles.size(); ++column) {
    if (columns_.roles[column] != Role::values) continue;
    if (columns_.categories.contains(column)) {
      next = write_indicators(row, column, next);
      continue;
    }
    const bool is_label = columns_.target_has_labels && column == columns_.target;
    *next++ = is_label ? place_of_label(row, column) : numbers_.read(row, column);
  }
  if (!projected_ && lines_.bytes().position() > first_row_end_ + projection_bytes) project_size();
}

Table TableBuilder::finish() {
  numbers_.require_settled();
  table_.values.conservativeResize(kept_, Eigen::NoChange);
  settle_dash();
  table_.file_rows = rows_;
  table_.decimal = numbers_.decimal_mark();
  return std::move(table_);
}

double TableBuilder::place_of_label(const Record& row, std::size_t column) {
  const std::string label = label_from(row.cell(column));
  if (!known_labels_.contains(label)) {
    if (label.empty() || label == "?") return lack_label(label, row.line, column);
    if (columns_.declared_values(column) != nullptr) {
      lines_.refuse(row.line,
                    fmt::format("has {} in {}, which does not declare it; correct the value, or add it "
                                "to the attribute's list",
                                quote(label), columns_.describe(column)));
    }
    // ARFF has no other mark for a missing value.
    if (!columns_.declared && is_missing_label(label)) {
      if (label != "-") return lack_label(label, row.line, column);
      if (first_dash_line_ == 0) first_dash_line_ = row.line;
    }
  }
  const auto [place, is_new] = label_places_.try_emplace(label, table_.labels.size());
  if (is_new) table_.labels.push_back(label);
  return static_cast<double>(place->second);
}

// Beside "+", a "-" is a class. Otherwise it marks a label that is missing.
void TableBuilder::settle_dash() {
  if (first_dash_line_ == 0 || label_places_.contains("+")) return;
  const double missing = lack_label("-", first_dash_line_, columns_.target.value());
  const auto dash = static_cast<double>(label_places_.at("-"));
  for (double& place : table_.values.col(table_.target.value()))
    place = place == dash ? missing : place - (place > dash ? 1 : 0);
  std::erase(table_.labels, "-");
}

double TableBuilder::lack_label(std::string_view cell, std::size_t line, std::size_t column) const {
  if (keeps_missing_) return std::nan("");
  const bool is_certain = cell.empty() || cell == "?";
  lines_.refuse(line, fmt::format(R"(has no label in {}{}; {}put one there, or set data.missing = "drop")",
                                  columns_.describe(column), is_certain ? "" : ", but only " + quote(cell),
                                  is_certain ? "" : remedy_for_class));
}

double* TableBuilder::write_indicators(const Record& row, std::size_t column, double* next) const {
  const std::vector<std::string>& values = columns_.categories.at(column);
  const std::string_view cell = row.cell(column);
  const auto found = std::ranges::find(values, cell);
  const bool is_absent = found == values.end();
  const bool is_lacking = is_absent && (columns_.declared ? cell == "?" : is_missing_label(cell));
  if (is_absent && !(is_lacking && keeps_missing_)) {
    lines_.refuse(row.line,
                  fmt::format("has {} in {}, which is none of its values, such as {}; correct it{}",
                              quote(cell), columns_.describe(column), quote(values.front()),
                              is_lacking ? R"(, or set data.missing = "drop" to leave out such rows)" : ""));
  }
  double* const end = std::fill_n(next, values.size(), is_lacking ? std::nan("") : 0);
  if (!is_absent) next[found - values.begin()] = 1;
  return end;
}

// Eigen grows a row-major matrix by realloc, so the values are never held twice.
void TableBuilder::grow() {
  const auto width = static_cast<double>(table_.values.cols());
  require_allowed_size(static_cast<double>(kept_ + 1), width, lines_.bytes());
  Index more = kept_ + 64;
  while (more > 1 && !size_is_allowed(static_cast<double>(kept_ + more), width)) more /= 2;
  table_.values.conservativeResize(kept_ + more, Eigen::NoChange);
}

// Refuses a file that is too large now, not after minutes of reading. Before refusing it reads further ahead,
// in case the first rows are unusually short or compressible.
void TableBuilder::project_size() {
  projected_ = true;
  if (most_kept_ != TableOptions().most_rows) return;
  const ByteStream& file = lines_.bytes();
  const auto width = static_cast<double>(table_.values.cols());
  const double rows_per_byte =
      static_cast<double>(rows_ - 1) / static_cast<double>(file.position() - first_row_end_);
  const double rows = rows_per_byte * file.projected_size();
  require_allowed_size(size_is_allowed(rows, width) ? rows : std::min(rows, file.estimated_lines()), width,
                       file);
}

}  // namespace rhoflow::table
