#include "table/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/names.hpp"

namespace rhoflow::table {
namespace {

void leave_out_ignored(Columns& columns, const TableOptions& options, const ByteStream& file) {
  const std::size_t count = columns.names.size();
  for (const std::string& name : options.ignore) {
    std::vector<std::size_t> places = positions_of(trim(name), columns.names);
    const auto position = static_cast<std::size_t>(std::max(0LL, parse_integer(name).value_or(0)));
    if (places.empty() && position >= 1 && position <= count) places.push_back(position - 1);
    for (const std::size_t place : places) columns.roles[place] = Role::left_out;
    if (!places.empty() || !options.ignored_must_exist) continue;
    file.refuse(fmt::format("has no column {}, which data.ignore names; {}", quote(name),
                            columns.named && !parse_integer(name)
                                ? fmt::format("the nearest is {}", quote(nearest(name, columns.names)))
                                : fmt::format("its columns are numbered 1 to {}", count)));
  }
}

bool goes_by_name(const Columns& columns, const TableOptions& options) {
  return columns.named && options.precedent && options.precedent->goes_by(columns.names);
}

// A position is one in the training file, so a later file looks for the name that it had there.
std::string target_name(const Columns& columns, const TableOptions& options) {
  const std::string entry = options.target.value_or("");
  if (options.precedent && (entry.empty() || entry == options.precedent->target))
    return options.precedent->target;
  return columns.named ? name_meant(entry, columns.names) : entry;
}

bool has_words(const std::vector<std::string>& values) {
  return !std::ranges::all_of(values, is_number);
}

// The run's inputs "wet=NO" and "wet=YES" may come from a column "wet", in any format.
NominalValues categories_as_in_training(const Columns& columns, const Precedent& precedent) {
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t column = 0; column < columns.names.size(); ++column)
    places.emplace(fold_case(columns.names[column]), column);
  NominalValues categories;
  for (const std::string& input : precedent.inputs) {
    const std::string folded = fold_case(input);
    if (places.contains(folded)) continue;
    for (auto at = folded.find('='); at != std::string::npos; at = folded.find('=', at + 1)) {
      if (const auto found = places.find(folded.substr(0, at)); found != places.end())
        categories[found->second].push_back(input.substr(at + 1));
    }
  }
  std::erase_if(categories, [](const auto& entry) { return !has_words(entry.second); });
  return categories;
}

// New inputs without a header may be laid out as the training file was, target and all.
void leave_out_as_in_training(Columns& columns, const Precedent& precedent) {
  const auto blanks = static_cast<std::size_t>(std::ranges::count(columns.roles, Role::blank));
  const std::vector<std::string> others = precedent.other_positions();
  if (columns.named || columns.roles.size() - blanks != precedent.inputs.size() + others.size()) return;
  for (const std::string& other : others) {
    for (const std::size_t place : positions_of(other, columns.names)) columns.roles[place] = Role::left_out;
  }
}

void leave_out_unwanted(Columns& columns, const TableOptions& options, const ByteStream& file) {
  if (!options.precedent) return;
  const Precedent& precedent = *options.precedent;
  columns.all_are_needed = true;
  if (!options.target) leave_out_as_in_training(columns, precedent);
  if (!goes_by_name(columns, options)) return;
  std::unordered_set<std::string> wanted;
  for (const std::string& name : precedent.inputs) wanted.insert(fold_case(name));
  for (const auto& [column, values] : columns.categories) wanted.insert(fold_case(columns.names[column]));
  const auto is_wanted = [&](const std::string& name) { return wanted.contains(fold_case(name)); };
  if (std::ranges::none_of(columns.names, is_wanted)) {
    file.refuse(
        fmt::format("has none of the columns needed, such as {}; rename its columns, or give them in "
                    "the run's order with no names",
                    quote(precedent.inputs.front())));
  }
  if (options.target) wanted.insert(fold_case(target_name(columns, options)));
  for (std::size_t column = 0; column < columns.names.size(); ++column) {
    if (columns.roles[column] == Role::values && !is_wanted(columns.names[column]))
      columns.roles[column] = Role::left_out;
  }
}

void require_some_values(const Columns& columns, const ByteStream& file) {
  if (std::ranges::count(columns.roles, Role::values) > 0) return;
  file.refuse("has no column left to read; name its columns, and keep one out of data.ignore");
}

// Spreadsheets pad a table with empty columns. Without a header, one between others is missing data.
void mark_blank_columns(Columns& columns, const Record& names, Rows rows) {
  const auto mark_if_blank = [&](std::size_t column) {
    const bool blank = names.cell(column).empty() &&
                       std::ranges::all_of(rows, [&](const Record& row) { return row.cell(column).empty(); });
    if (blank) columns.roles[column] = Role::blank;
    return blank;
  };
  const std::size_t count = columns.roles.size();
  for (std::size_t column = 0; column < count; ++column) {
    if (!mark_if_blank(column) && !columns.named) break;
  }
  for (std::size_t column = count; column-- > 0;) {
    if (!mark_if_blank(column)) break;
  }
}

// pandas and R save row labels under no name; pandas calls them "Unnamed: 0" once it has read them back.
void leave_out_row_labels(Columns& columns, const Record& names, Rows rows, const LineReader& lines) {
  for (std::size_t column = 0; column < columns.roles.size() && columns.named; ++column) {
    if (columns.roles[column] != Role::values) continue;
    const bool unnamed_first = column == 0 && names.cell(0).empty();
    if (!unnamed_first && !names.cell(column).starts_with("Unnamed: 0")) return;
    std::set<std::string_view> seen;
    for (const Record& row : rows) {
      const std::string_view label = row.cell(column);
      if (!is_number(label) || (parse_integer(label) && seen.insert(label).second)) continue;
      lines.refuse(row.line, fmt::format(R"(column {0} has no name, as row labels have none, but {1} looks )"
                                         R"(like data; give it a name, or add "{0}" to data.ignore)",
                                         column + 1, quote(label)));
    }
    columns.roles[column] = Role::left_out;
  }
}

void require_distinct_names(const Columns& columns, std::size_t line, const LineReader& lines) {
  std::unordered_map<std::string_view, std::size_t> first_with;
  for (std::size_t column = 0; column < columns.names.size() && columns.named; ++column) {
    if (columns.roles[column] != Role::values) continue;
    const auto [first, is_new] = first_with.emplace(columns.names[column], column);
    if (is_new) continue;
    lines.refuse(line, fmt::format(R"(columns {0} and {1} are both named {2}; rename one, or add "{1}" to )"
                                   "data.ignore",
                                   first->second + 1, column + 1, quote(columns.names[column])));
  }
}

void find_target(Columns& columns, const TableOptions& options) {
  if (!options.target) return;
  std::vector<std::size_t> read;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < columns.roles.size(); ++column) {
    if (columns.roles[column] != Role::values) continue;
    read.push_back(column);
    names.push_back(columns.names[column]);
  }
  std::vector<std::size_t> places{read.size() - 1};
  const bool is_by_name = goes_by_name(columns, options);
  if (is_by_name || !options.target->empty()) places = positions_of(target_name(columns, options), names);
  const auto& precedent = options.precedent;
  if (!is_by_name && precedent && precedent->target_place && read.size() == precedent->inputs.size() + 1)
    places = {static_cast<std::size_t>(*precedent->target_place)};
  if (places.size() == 1) columns.target = read[places[0]];
}

bool target_holds_labels(const Columns& columns, std::size_t target, Rows rows, const TableOptions& options) {
  const auto* declared = columns.declared_values(target);
  const auto has_numeral = [&](const Record& row) { return is_numeral(row.cell(target)); };
  return has_words(options.labels) || (declared != nullptr && has_words(*declared)) ||
         std::ranges::none_of(rows, has_numeral);
}

// The first row that has text in a column without numbers.
const Record* text_in(Rows rows, std::size_t column) {
  const auto row = std::ranges::find_if(rows, [&](const Record& each) { return is_text(each.cell(column)); });
  const auto has_number = [&](const Record& each) { return is_number(each.cell(column)); };
  return row == rows.end() || std::ranges::any_of(rows, has_number) ? nullptr : &*row;
}

std::string ignore_setting(const std::vector<std::string>& entries) {
  return fmt::format("data.ignore = [{}]", fmt::join(entries, ", "));
}

// Ignoring a target column of text would silently make another column the target, so the remedy never
// suggests that alone.
std::string remedy_for_text_target(const Columns& columns, std::size_t target, Rows rows,
                                   const TableOptions& options, std::vector<std::string> to_ignore) {
  std::set<std::string_view> labels;
  for (const Record& row : rows) {
    if (!is_missing_label(row.cell(target))) labels.insert(row.cell(target));
  }
  if (const auto* declared = columns.declared_values(target))
    labels.insert(declared->begin(), declared->end());
  std::string remedy =
      fmt::format(R"(to classify by it, set flow.loss = "{}")", labels.size() > 2 ? "softmax" : "logistic");
  if (to_ignore.size() > options.ignore.size()) remedy += " and " + ignore_setting(to_ignore);
  if (!options.target.value_or("").empty()) return remedy;
  if (labels.size() <= 2 && labels.size() < rows.size())
    return remedy + ", or else name the target in data.target and ignore this column";
  to_ignore.push_back(columns.ignore_entry(target));
  return fmt::format("{}, or else name the target in data.target and set {}", remedy,
                     ignore_setting(to_ignore));
}

// All are named at once, so that the setting in the message is one that works.
void require_no_text_columns(const Columns& columns, Rows rows, const TableOptions& options,
                             const LineReader& lines) {
  constexpr std::size_t most_listed = 20;
  const auto refuse_column = [&](std::size_t column, std::string_view kind, const std::string& remedy) {
    const Record& row = *text_in(rows, column);
    throw InputError(fmt::format("{}, line {}, {}: {} is text, like the rest of {}; {}", lines.bytes().name(),
                                 row.line, columns.describe(column), quote(row.cell(column)), kind, remedy));
  };
  std::vector<std::string> to_ignore;
  to_ignore.reserve(options.ignore.size());
  for (const std::string& name : options.ignore) to_ignore.push_back(quote(name));
  std::optional<std::size_t> first;
  for (std::size_t column = 0; column < columns.names.size(); ++column) {
    const bool needs_numbers = columns.roles[column] == Role::values && column != columns.target &&
                               !columns.categories.contains(column);
    if (!needs_numbers || text_in(rows, column) == nullptr) continue;
    first = first.value_or(column);
    to_ignore.push_back(columns.ignore_entry(column));
    if (to_ignore.size() == options.ignore.size() + most_listed) break;
  }
  if (columns.target && !columns.target_has_labels && text_in(rows, *columns.target) != nullptr) {
    refuse_column(*columns.target, "the target",
                  columns.all_are_needed
                      ? "code it as plain numbers, or delete the column if it is not the target"
                      : remedy_for_text_target(columns, *columns.target, rows, options, to_ignore));
  }
  if (!first) return;
  std::string remedy = goes_by_name(columns, options)
                           ? "code it as plain numbers, as in training"
                           : "code it as plain numbers, or set " + ignore_setting(to_ignore);
  if (options.classifies && options.target == "" && !options.precedent && !columns.target_has_labels) {
    remedy = fmt::format("if it holds the labels, set data.target = {}; if not, {}",
                         columns.ignore_entry(*first), remedy);
  }
  refuse_column(*first, "its column", remedy);
}

}  // namespace

const std::vector<std::string>* Columns::declared_values(std::size_t column) const {
  return declared && declared->contains(column) ? &declared->at(column) : nullptr;
}

std::string Columns::describe(std::size_t column) const {
  const std::string position = std::to_string(column + 1);
  if (column >= names.size() || names[column] == position) return "column " + position;
  return fmt::format("column {} ({})", position, quote(names[column]));
}

std::string Columns::ignore_entry(std::size_t column) const {
  const std::string name = quote(names[column]);
  const bool verbatim = name == fmt::format("\"{}\"", names[column]);
  return verbatim ? name : fmt::format("\"{}\"", column + 1);
}

std::string Columns::remedy_for_cell(std::size_t column, bool is_missing) const {
  const std::string_view for_row =
      is_missing ? R"(set data.missing = "drop" to leave out such rows)" : "delete the row";
  if (all_are_needed || column == target) return fmt::format("put a plain number there, or {}", for_row);
  return fmt::format("put a plain number there, {}, or add {} to data.ignore", for_row, ignore_entry(column));
}

Table Columns::empty_table() const {
  Table table;
  table.named = named;
  table.file_names = names;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (column == target) table.target = std::ssize(table.names);
    if (roles[column] != Role::blank) ++table.file_columns;
    if (roles[column] != Role::values) continue;
    if (const auto nominal = categories.find(column); nominal != categories.end()) {
      for (const std::string& value : nominal->second) table.names.push_back(names[column] + "=" + value);
    } else {
      table.names.push_back(names[column]);
    }
  }
  table.values.resize(0, static_cast<Index>(table.names.size()));
  return table;
}

Columns numbered_columns(std::size_t count) {
  Columns columns;
  columns.roles.assign(count, Role::values);
  for (std::size_t column = 0; column < count; ++column) columns.names.push_back(std::to_string(column + 1));
  return columns;
}

Columns choose_columns(Columns columns, const TableOptions& options, const ByteStream& file) {
  leave_out_ignored(columns, options, file);
  leave_out_unwanted(columns, options, file);
  require_some_values(columns, file);
  find_target(columns, options);
  return columns;
}

Columns text_columns(const Sample& sample, const Header& header, const TableOptions& options,
                     const LineReader& lines) {
  const Rows rows = Rows(sample.records).subspan(header.first_row);
  const Record names{.cells = header.names};
  // The header sets the width, even if most rows disagree with it.
  const bool named = !header.names.empty();
  Columns columns = numbered_columns(named ? header.names.size() : sample.usual.width);
  columns.named = named;
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    if (header.names[column].empty()) continue;
    columns.names[column] = header.names[column];
    std::ranges::replace(columns.names[column], '\n', ' ');
  }
  columns.declared = header.declared;
  const bool follows_training = options.precedent && goes_by_name(columns, options);
  if (follows_training) columns.categories = categories_as_in_training(columns, *options.precedent);
  mark_blank_columns(columns, names, rows);
  leave_out_ignored(columns, options, lines.bytes());
  leave_out_unwanted(columns, options, lines.bytes());
  leave_out_row_labels(columns, names, rows, lines);
  require_some_values(columns, lines.bytes());
  require_distinct_names(columns, header.line, lines);
  find_target(columns, options);
  if (columns.target && options.classifies)
    columns.target_has_labels = target_holds_labels(columns, *columns.target, rows, options);
  if (columns.declared && !follows_training) {
    for (const auto& [column, values] : *columns.declared) {
      if (has_words(values)) columns.categories[column] = values;
    }
  }
  if (columns.target) columns.categories.erase(*columns.target);
  require_no_text_columns(columns, rows, options, lines);
  return columns;
}

}  // namespace rhoflow::table
