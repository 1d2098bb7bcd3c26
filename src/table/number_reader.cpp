#include "table/number_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"

namespace rhoflow::table {
namespace {

char other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

}  // namespace

NumberReader::NumberReader(const TableOptions& options, char delimiter, const Columns& columns,
                           const ByteStream& file)
    : columns_(columns),
      file_(file),
      delimiter_(delimiter),
      declared_(options.decimal.has_value()),
      keeps_missing_(options.keeps_missing),
      classifies_(options.classifies) {
  if (!options.decimal || delimiter == fixed_syntax) return;
  if (*options.decimal != "." && *options.decimal != ",") {
    throw InputError(fmt::format(R"(data.decimal is {}; it must be "." or ",")", quote(*options.decimal)));
  }
  mark_ = options.decimal->front();
  settled_ = true;
}

double NumberReader::read(const Record& row, std::size_t column) {
  const std::string_view text = row.cell(column);
  const auto lacks = [&](char mark) { return text.find(mark) == std::string_view::npos; };
  if (delimiter_ == fixed_syntax) {
    const auto value = lacks(',') ? parse_number(text, '.') : std::nullopt;
    return value ? *value : read_non_number({std::string(text), row.line, column});
  }
  if (declared_ || (settled_ ? lacks(other_mark(mark_)) : lacks('.') && lacks(','))) {
    if (const auto value = parse_number(text, settled_ ? mark_ : '.')) return *value;
    return read_non_number({std::string(text), row.line, column});
  }
  return read_and_learn({std::string(text), row.line, column});
}

double NumberReader::read_and_learn(const Cell& cell) {
  const auto by_point = parse_number(cell.text, '.');
  const auto by_comma = parse_number(cell.text, ',');
  if (!by_point && !by_comma) return read_non_number(cell);

  // Where both readings work (1,234), the cell's mark is taken as decimal until the file says otherwise.
  const bool certain = !by_point || !by_comma;
  const bool point = certain ? by_point.has_value() : cell.text.find('.') != std::string::npos;
  const char mark = point ? '.' : ',';
  if (mark_ != 0 && mark != mark_) {
    refuse(cell,
           fmt::format(R"({} and {} on line {} differ in their use of "." and ","; correct one, or set )"
                       "data.decimal to the decimal mark if the other separates thousands",
                       quote(cell.text), quote(witness_.text), witness_.line));
  }
  if (mark_ == 0) witness_ = cell;
  mark_ = mark;
  settled_ = settled_ || certain;
  return (point ? by_point : by_comma).value_or(0);
}

void NumberReader::require_settled() const {
  // 1.234 is in doubt only among semicolons, which come from the locales that write thousands so.
  if (settled_ || mark_ == 0 || (mark_ == '.' && delimiter_ != ';')) return;
  refuse(witness_, fmt::format(R"({} could have three decimals or a thousands separator; set data.decimal = )"
                               R"("{}" for decimals, or "{}" for thousands)",
                               quote(witness_.text), mark_, other_mark(mark_)));
}

double NumberReader::read_non_number(const Cell& cell) const {
  const std::string text = quote(cell.text);
  const auto* declared = columns_.declared_values(cell.column);
  if (declared != nullptr && std::ranges::count(*declared, cell.text) > 0) {
    refuse(cell,
           fmt::format("{} is a declared value, and not a number; {}", text,
                       cell.column == columns_.target ? R"(to classify by it, set flow.loss = "softmax")"
                                                      : "code it as a plain number"));
  }
  if (keeps_missing_ && is_missing(cell.text)) return std::nan("");
  if (is_number(cell.text) && delimiter_ != fixed_syntax) {
    refuse(cell, fmt::format(R"({} is not a number with data.decimal = "{}"; correct the cell or that key)",
                             text, mark_));
  }
  const std::string problem = cell.text.empty()           ? "the cell is empty"
                              : is_placeholder(cell.text) ? text + " is not a finite number"
                                                          : text + " is not a number";
  const bool may_be_class = classifies_ && cell.column == columns_.target && !cell.text.empty();
  refuse(cell, fmt::format("{}; {}{}", problem, may_be_class ? remedy_for_class : "",
                           columns_.remedy_for_cell(cell.column, is_missing(cell.text))));
}

void NumberReader::refuse(const Cell& cell, std::string_view problem) const {
  throw InputError(
      fmt::format("{}, line {}, {}: {}", file_.name(), cell.line, columns_.describe(cell.column), problem));
}

}  // namespace rhoflow::table
