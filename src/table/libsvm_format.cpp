// LIBSVM and SVMlight: a row is its label and then "index:value" for each input that is not 0. A comment
// starts with #.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/formats.hpp"
#include "table/names.hpp"
#include "table/size_limits.hpp"
#include "table/table_builder.hpp"

namespace rhoflow::table {
namespace {

constexpr char comment_mark = '#';
constexpr const char* label_name = "label";

std::string_view take_word(std::string_view& line) {
  line = trim(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t#"));
  line.remove_prefix(word.size());
  return word;
}

struct Entry {
  long long index = -1;  ///< Negative if the word is no entry.
  std::string_view value;
};

Entry entry_of(std::string_view word) {
  const std::size_t colon = word.find(':');
  if (colon == std::string_view::npos) return {};
  return {parse_integer(word.substr(0, colon)).value_or(-1), word.substr(colon + 1)};
}

struct SparseRow {
  std::string_view label;
  std::vector<Entry> entries;
};

bool read_row(LineReader& lines, SparseRow& row) {
  auto line = lines.next_content(comment_mark);
  if (!line) return false;
  row.label = take_word(*line);
  row.entries.clear();
  for (std::string_view word; !(word = take_word(*line)).empty();) {
    if (word.starts_with("qid:")) continue;  // It groups rows for ranking, and is no input.
    row.entries.push_back(entry_of(word));
    if (row.entries.back().index >= 0) continue;
    lines.refuse(
        lines.number(),
        fmt::format("found {} in a LIBSVM row; after the label, each word is index:value", quote(word)));
  }
  std::ranges::sort(row.entries, {}, &Entry::index);
  const auto twice = std::ranges::adjacent_find(row.entries, {}, &Entry::index);
  if (twice != row.entries.end())
    lines.refuse(
        lines.number(),
        fmt::format("has the index {} twice; each row must be one line, with each index once", twice->index));
  return true;
}

// The width shows only at the end of the file, so its text is held and read twice.
std::set<long long> indices_used(LineReader& lines) {
  constexpr std::size_t bytes_between_checks = 2'000'000;
  const ByteStream& file = lines.bytes();
  std::set<long long> indices;
  Index rows = 0;
  std::size_t checked = 0;
  const auto check_size = [&] {
    checked = file.position();
    require_allowed_size(static_cast<double>(rows),
                         indices.empty() ? 1 : static_cast<double>(*indices.rbegin()) + 1, file);
    require_memory(2 * file.projected_size(), file.name() + ": its text", "save a subset of the rows");
  };
  lines.mark();
  for (SparseRow row; read_row(lines, row); ++rows) {
    for (const Entry& entry : row.entries) indices.insert(entry.index);
    if (file.position() > checked + bytes_between_checks) check_size();
  }
  check_size();
  lines.rewind();
  lines.unmark();
  return indices;
}

// data.target may have chosen an index, and so made the label an input.
bool label_is_input(const Precedent& precedent) {
  return !precedent.named && !positions_of(label_name, precedent.inputs).empty();
}

// Files count from 1, or from 0 as scikit-learn writes them. A later file has the training file's inputs,
// however few of them it mentions.
std::set<long long> indices_wanted(const std::set<long long>& used, const TableOptions& options,
                                   const ByteStream& file) {
  std::set<long long> indices = used;
  for (const std::string& name : options.ignore) {
    const long long index = parse_integer(name).value_or(-1);
    if (index >= 0 && index <= max_dimension) indices.insert(index);
  }
  if (!options.precedent || options.precedent->named) {
    const long long last = used.empty() ? 0 : *used.rbegin();
    for (long long index = 1; index < last; ++index) indices.insert(index);
    return indices;
  }
  std::set<std::string> known(options.ignore.begin(), options.ignore.end());
  std::vector<std::string> to_ignore(known.begin(), known.end());
  const Precedent& precedent = *options.precedent;
  known.insert(precedent.inputs.begin(), precedent.inputs.end());
  known.insert(precedent.ignored.begin(), precedent.ignored.end());
  if (label_is_input(precedent)) known.insert(precedent.target);
  for (const std::string& name : known) {
    if (const auto index = parse_integer(name); index && *index >= 0) indices.insert(*index);
  }
  const std::size_t ignored = to_ignore.size();
  for (const long long index : used) {
    if (!known.contains(std::to_string(index))) to_ignore.push_back(std::to_string(index));
  }
  if (to_ignore.size() == ignored) return indices;
  file.refuse(
      fmt::format(R"(has the index {}, which is not among the run's inputs; check that both files count )"
                  R"(from the same index, or set data.ignore = ["{}"])",
                  to_ignore[ignored], fmt::join(to_ignore, R"(", ")")));
}

}  // namespace

bool is_libsvm(std::string_view start) {
  // Enough to tell a row from one with times of day, and too few to reach the end of `start`.
  constexpr int most_words = 100;
  for (std::string_view line; !(line = take_content_line(start, comment_mark)).empty();) {
    const std::string_view label = take_word(line);
    if (!is_number(label) && !is_missing(label)) return false;
    int words = 0;
    for (std::string_view word; words < most_words && !(word = take_word(line)).empty(); ++words) {
      const Entry entry = entry_of(word);
      if (!word.starts_with("qid:") && (entry.index < 0 || is_text(entry.value))) return false;
    }
    // A row of zeros is its label alone, and shows nothing.
    if (words > 0) return true;
  }
  return false;
}

Table read_libsvm(ByteStream& file, const TableOptions& options) {
  LineReader lines(file);
  std::map<long long, std::size_t> places;
  Columns all;
  for (const long long index : indices_wanted(indices_used(lines), options, file)) {
    places.emplace_hint(places.end(), index, all.names.size());
    all.names.push_back(std::to_string(index));
  }
  all.names.emplace_back(label_name);
  all.roles.assign(all.names.size(), Role::values);
  TableOptions by_index = options;
  if (options.precedent) {
    if (label_is_input(*options.precedent)) {
      if (options.target) by_index.target = options.precedent->target;
    } else if (options.target) {
      by_index.target = label_name;
    } else {
      all.roles.back() = Role::left_out;
    }
    by_index.precedent = Precedent{};  // Column positions do not apply to indices.
  }
  const Columns columns = choose_columns(std::move(all), by_index, file);

  TableBuilder builder(lines, fixed_syntax, columns, options);
  Record dense;
  for (SparseRow row; read_row(lines, row);) {
    dense.line = lines.number();
    dense.cells.assign(columns.names.size(), "0");
    dense.cells.back() = row.label;
    for (const Entry& entry : row.entries) dense.cells[places.at(entry.index)] = entry.value;
    builder.append(dense);
  }
  Table table = builder.finish();
  table.indexed = true;
  return table;
}

}  // namespace rhoflow::table
