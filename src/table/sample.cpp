#include "table/sample.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t most_records = 200;
constexpr std::size_t fewest_records = 4;
constexpr std::size_t enough_bytes = 1'000'000;

// Earlier ones win a tie, so a file of one column is not split at the spaces in its name.
std::string_view candidate_delimiters(const TableOptions& options) {
  if (!options.delimiter) return "\t;,| ";
  const std::string& given = *options.delimiter;
  if (given == "tab") return "\t";
  if (given == "space") return " ";
  if (given == "," || given == ";" || given == "|" || given == "\t" || given == " ") return given;
  throw InputError(
      fmt::format(R"(data.delimiter is {}; it must be ",", ";", "|", "tab" or "space")", quote(given)));
}

Tally tally_of_usual_width(const Sample& sample) {
  std::map<std::size_t, Tally> by_width;
  Tally usual;
  for (const Record& record : sample.records) {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(record.cells, is_number));
    if (numbers == 0) continue;
    Tally& tally = by_width[record.cells.size()];
    tally.width = record.cells.size();
    tally.records += 1;
    tally.numbers += numbers;
    tally.texts += record.filled() - numbers;
    if (std::pair(tally.records, tally.numbers) > std::pair(usual.records, usual.numbers)) usual = tally;
  }
  return usual;
}

// The delimiter that finds more numbers wins, unless it does so by splitting the cells of a regular table, as
// a space splits "route 66".
bool beats(const Tally& other, const Tally& best) {
  if (other.numbers == best.numbers) return other.texts < best.texts;
  const bool breaks_cells = best.width > 1 && best.records >= other.records && other.texts > best.texts;
  return other.numbers > best.numbers && !breaks_cells;
}

// A line "1,5" among lines of one number could as well be a row of two among ragged ones. Splitting it
// leads to a refusal that asks which.
bool is_one_column_with_commas(const Sample& sample) {
  return sample.usual.width == 1 && std::ranges::any_of(sample.records, [](const Record& record) {
           const std::string_view cell = record.cell(0);
           return record.opening != '"' && !parse_number(cell, '.') && parse_number(cell, ',');
         });
}

Sample sample_with(char delimiter, LineReader& lines) {
  Sample sample;
  sample.delimiter = delimiter;
  lines.rewind();
  std::string comment;
  RecordReader reader(lines, delimiter, [&](std::string_view line) {
    if (!sample.records.empty()) return is_plainly_comment(line);
    comment = line.substr(1);
    sample.comment.line = lines.number();
    return true;
  });
  const std::size_t start = lines.bytes().position();
  for (Record record; reader.next(record);) {
    sample.records.push_back(std::exchange(record, {}));
    if (sample.records.back().unclosed) break;
    if (is_sample_full(sample.records.size(), lines.bytes().position() - start)) break;
  }
  sample.comment.cells = reader.split(comment);
  sample.usual = tally_of_usual_width(sample);
  return sample;
}

bool has_known_header(const Sample& sample, const TableOptions& options) {
  return options.precedent && std::ranges::any_of(sample.records, [&](const Record& record) {
           return record.cells.size() == sample.usual.width && options.precedent->is_named_by(record.cells);
         });
}

// If so, "1,5" is one number, and commas delimit only if nothing else does.
bool expects_decimal_commas(const TableOptions& options) {
  if (options.decimal || !options.precedent) return options.decimal == ",";
  return options.precedent->decimal == "," &&
         options.precedent->inputs.size() + (options.target ? 1 : 0) <= 1;
}

[[noreturn]] void refuse_without_numbers(const Sample& sample, const LineReader& lines,
                                         const TableOptions& options) {
  if (sample.records.empty()) {
    lines.bytes().refuse(options.skip_lines > 0 ? "has no rows below data.skip_lines; lower that key"
                                                : "has no rows; a table needs at least one row of numbers");
  }
  require_closed(sample.records.back(), lines);
  if (sample.records.size() == 1) {
    lines.refuse(sample.records.front().line,
                 "holds no number, and no row follows; a table needs at least one row of numbers");
  }
  const Record& shown = sample.records[1];
  const std::string text = fmt::to_string(fmt::join(shown.cells, std::string(1, sample.delimiter)));
  lines.refuse(shown.line,
               fmt::format("found {} and no row of numbers up to line {}; cells must be plain numbers, "
                           "data.delimiter says what separates them and data.skip_lines where they start",
                           quote(text), sample.records.back().line));
}

}  // namespace

bool is_sample_full(std::size_t records, std::size_t bytes) {
  return records >= most_records || (records >= fewest_records && bytes > enough_bytes);
}

std::string delimiter_name(char delimiter) {
  return delimiter == '\t' ? "tab" : delimiter == ' ' ? "space" : std::string(1, delimiter);
}

Sample take_sample(LineReader& lines, const TableOptions& options) {
  const std::string_view delimiters = candidate_delimiters(options);
  Sample best = sample_with(delimiters.front(), lines);
  for (const char delimiter : delimiters.substr(1)) {
    if (has_known_header(best, options)) break;
    Sample other = sample_with(delimiter, lines);
    if (has_known_header(other, options)) return other;
    if (delimiter == ',' && expects_decimal_commas(options) && best.usual.numbers > 0) continue;
    if (delimiter == ',' && !options.decimal && is_one_column_with_commas(best) && other.usual.numbers > 0)
      return other;
    if (beats(other.usual, best.usual)) best = std::move(other);
  }
  if (best.usual.numbers == 0) refuse_without_numbers(best, lines, options);
  return best;
}

}  // namespace rhoflow::table
