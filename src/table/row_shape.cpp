#include "table/row_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "table/cells.hpp"

namespace rhoflow::table {
namespace {

// "12O" and "1;2;3" are more likely corrupt numbers than names.
bool is_wording(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of("+-.$");
  return is_text(cell) && (start == std::string_view::npos || cell[start] < '0' || cell[start] > '9');
}

}  // namespace

RowShape::RowShape(const Sample& sample) : width_(sample.usual.width) {
  std::vector<std::size_t> numbers(width_);
  std::vector<std::size_t> texts(width_);
  for (const Record& record : sample.records) {
    if (record.cells.size() != width_ || std::ranges::none_of(record.cells, is_number)) continue;
    extent_ = std::max(extent_, record.extent());
    for (std::size_t column = 0; column < width_; ++column) {
      if (is_number(record.cells[column])) {
        ++numbers[column];
      } else if (is_text(record.cells[column])) {
        ++texts[column];
      }
    }
  }
  for (std::size_t column = 0; column < width_; ++column) {
    if (numbers[column] > 0 && numbers[column] >= texts[column]) numeric_columns_.push_back(column);
  }
}

bool RowShape::is_row(const Record& record) const {
  const auto texts = static_cast<std::size_t>(std::ranges::count_if(record.cells, is_text));
  if (2 * texts < record.filled()) return true;
  return record.cells.size() == width_ && !stray_text(record) &&
         std::ranges::any_of(numeric_columns_,
                             [&](std::size_t column) { return !record.cell(column).empty(); });
}

bool RowShape::could_be_header(const Record& record) const {
  if (record.cells.size() + 1 < extent_ || record.extent() > width_ || is_lone_text(record)) return false;
  const auto any_is = [&](bool (*kind)(std::string_view)) {
    return std::ranges::any_of(numeric_columns_,
                               [&](std::size_t column) { return kind(record.cell(column)); });
  };
  return any_is(is_wording) && !any_is(is_numeral);
}

bool RowShape::is_lone_text(const Record& record) const {
  return extent_ > 1 && record.extent() == 1 && is_wording(record.cell(0));
}

std::optional<std::size_t> RowShape::stray_text(const Record& record) const {
  for (const std::size_t column : numeric_columns_) {
    if (is_text(record.cell(column))) return column;
  }
  return std::nullopt;
}

std::optional<long long> start_of_count(const Record& record, std::size_t column) {
  const std::size_t end = record.extent();
  if (end < column + 2) return std::nullopt;
  for (std::size_t next = column + 1; next < end; ++next) {
    const auto value = parse_integer(record.cell(next));
    if (!value || *value < 1 || parse_integer(record.cell(next - 1)) != *value - 1) return std::nullopt;
  }
  return parse_integer(record.cell(column));
}

bool first_cells_count(Rows rows) {
  if (rows.size() < 3) return false;
  long long expected = rows.front().cell(0) == "0" ? 0 : 1;
  for (const Record& row : rows) {
    if (parse_integer(row.cell(0)) != expected++) return false;
  }
  return true;
}

bool rows_join_into_numbers(Rows rows, char delimiter, char decimal_mark) {
  return std::ranges::all_of(rows, [&](const Record& row) {
    return parse_number(fmt::to_string(fmt::join(row.cells, {&delimiter, 1})), decimal_mark).has_value();
  });
}

}  // namespace rhoflow::table
