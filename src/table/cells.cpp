#include "table/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "table/names.hpp"

namespace rhoflow::table {
namespace {

using namespace std::string_view_literals;

constexpr auto no_break_space = "\u00A0"sv;
constexpr auto narrow_space = "\u202F"sv;
constexpr auto typeset_minus = "\u2212"sv;
constexpr std::size_t longest_number = 1100;  // The exact decimal form of any double fits.

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_group_separator(std::string_view& text, char decimal_mark) {
  const std::array separators{
      decimal_mark == '.' ? ","sv : "."sv, " "sv, no_break_space, narrow_space, "'"sv, "\u2019"sv};
  return std::ranges::any_of(separators, [&](std::string_view separator) { return take(text, separator); });
}

// The cell as std::from_chars wants it, or nothing if its groups of thousands are ill-formed.
std::optional<std::string> plain_spelling(std::string_view cell, char decimal_mark) {
  std::string plain;
  if (take(cell, "-") || take(cell, typeset_minus)) {
    plain = "-";
  } else if (take(cell, "+") && cell.starts_with('-')) {
    return std::nullopt;
  }
  const std::string_view lead = take_digits(cell);
  plain += lead;
  while (take_group_separator(cell, decimal_mark)) {
    const std::string_view group = take_digits(cell);
    if (lead.empty() || lead.size() > 3 || lead.front() == '0' || group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (take(cell, {&decimal_mark, 1})) {
    if (decimal_mark == ',' && cell.empty()) return std::nullopt;  // "1," is from a list.
    plain += '.';
  }
  return plain += cell;
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty()) {
    if (take(text, " ") || take(text, "\t") || take(text, no_break_space)) continue;
    if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (cell.size() > longest_number) return std::nullopt;
  std::optional<double> value;
  if (decimal_mark == '.' || cell.find('.') == std::string_view::npos) value = parse_whole<double>(cell);
  if (!value) {
    if (const auto truth = parse_truth(cell)) return *truth ? 1 : 0;
    if (const auto plain = plain_spelling(cell, decimal_mark)) value = parse_whole<double>(*plain);
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_number(std::string_view cell) {
  return parse_number(cell, '.') || parse_number(cell, ',');
}

std::optional<bool> parse_truth(std::string_view cell) {
  if (cell.size() > "false"sv.size()) return std::nullopt;
  const std::string word = fold_case(cell);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

bool is_numeral(std::string_view cell) {
  return is_number(cell) && !parse_truth(cell).has_value();
}

std::string label_from(std::string_view cell) {
  if (const auto truth = parse_truth(cell)) return *truth ? "True" : "False";
  return std::string(cell);
}

std::optional<long long> parse_integer(std::string_view cell) {
  return parse_whole<long long>(cell);
}

bool is_placeholder(std::string_view cell) {
  constexpr std::array words{"na"sv, "n/a"sv, "<na>"sv, "null"sv, "none"sv, "missing"sv, "?"sv, "-"sv, "."sv};
  if (cell.empty() || cell == "+" || cell.size() > longest_number) return false;
  if (starts_with_spreadsheet_error(cell) || std::ranges::count(words, fold_case(cell)) > 0) return true;
  take(cell, "+");
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return end == cell.data() + cell.size() && (error != std::errc() || !std::isfinite(value));
}

bool is_missing(std::string_view cell) {
  if (!is_placeholder(cell)) return cell.empty();
  if (starts_with_spreadsheet_error(cell)) return true;
  return fold_case(cell).find("inf") == std::string::npos &&
         cell.find_first_of("0123456789") == std::string_view::npos;
}

bool is_missing_label(std::string_view cell) {
  constexpr std::array words{"none"sv, "missing"sv, "null"sv};
  // Databases write NULL in capitals.
  return is_missing(cell) && (cell == "NULL" || std::ranges::count(words, fold_case(cell)) == 0);
}

bool is_text(std::string_view cell) {
  return !cell.empty() && !is_number(cell) && !is_placeholder(cell);
}

bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr std::array errors{"#N/A"sv,  "#DIV/0!"sv, "#VALUE!"sv, "#REF!"sv,  "#NAME?"sv,
                              "#NUM!"sv, "#NULL!"sv,  "#NV"sv,     "#WERT!"sv, "#SPILL!"sv};
  return std::ranges::any_of(errors, [&](std::string_view error) { return text.starts_with(error); });
}

bool is_plainly_comment(std::string_view line) {
  return line == "#" || line.starts_with("# ");
}

}  // namespace rhoflow::table
