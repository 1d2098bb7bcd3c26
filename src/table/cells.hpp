#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rhoflow::table {

/// Without the spaces around it, no-break spaces included.
std::string_view trim(std::string_view text);

/// The finite number that is the whole cell, given its decimal mark. Thousands may be grouped in threes by
/// the other mark, a space or an apostrophe. True and False are 1 and 0.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);

/// Under either decimal mark.
bool is_number(std::string_view cell);

/// True or False, in any letter case.
std::optional<bool> parse_truth(std::string_view cell);

/// A number that is written in digits.
bool is_numeral(std::string_view cell);

/// The name of a class: the cell, but with one spelling of True and of False.
std::string label_from(std::string_view cell);

/// Digits alone, with an optional minus sign.
std::optional<long long> parse_integer(std::string_view cell);

/// What programs write where they have no finite number: NA, nan, inf, 1e999, #DIV/0! and the like.
bool is_placeholder(std::string_view cell);

/// Empty, or a placeholder for no value at all. An infinity is a value.
bool is_missing(std::string_view cell);

/// The same in a column of labels, where an ordinary word such as "none" names a class.
bool is_missing_label(std::string_view cell);

/// Neither empty, a number nor a placeholder.
bool is_text(std::string_view cell);

/// Whether it starts as #N/A or #DIV/0! do, and so is not a comment.
bool starts_with_spreadsheet_error(std::string_view text);

/// Whether its '#' stands alone, unlike that of a label such as "#12".
bool is_plainly_comment(std::string_view line);

}  // namespace rhoflow::table
