#include "data/table/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "data/table/cells.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t most_records = 200;
constexpr std::size_t fewest_records = 4;
constexpr std::size_t enough_bytes = 1'000'000;

// Earlier ones win a tie: "1,5;2,5" holds two numbers whether it is split at semicolons or at commas.
std::string_view candidate_delimiters(const TableOptions& options) {
  if (!options.delimiter) return "\t;,| ";
  const std::string& given = *options.delimiter;
  if (given == "tab") return "\t";
  if (given == "space") return " ";
  if (given == "," || given == ";" || given == "|" || given == "\t" || given == " ") return given;
  throw InputError(
      fmt::format(R"(data.delimiter is {}; it must be ",", ";", "|", "tab" or "space")", quote(given)));
}

void measure_width(Sample& sample) {
  struct Tally {
    std::size_t records = 0;
    std::size_t numbers = 0;
  };
  std::map<std::size_t, Tally> by_width;
  std::size_t most = 0;
  for (const Record& record : sample.records) {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(record.cells, is_number));
    if (numbers == 0) continue;
    Tally& tally = by_width[record.cells.size()];
    tally.numbers += numbers;
    if (++tally.records < most || (tally.records == most && tally.numbers <= sample.numbers)) continue;
    most = tally.records;
    sample.width = record.cells.size();
    sample.numbers = tally.numbers;
  }
}

Sample sample_with(char delimiter, LineReader& lines) {
  Sample sample;
  sample.delimiter = delimiter;
  lines.rewind();
  std::string comment;
  RecordReader reader(lines, delimiter, [&](std::string_view line) {
    if (sample.records.empty()) {
      comment = line.substr(1);
      sample.comment.line = lines.number();
    }
    return true;
  });
  const std::size_t start = lines.bytes().position();
  for (Record record; sample.records.size() < most_records && reader.next(record);) {
    sample.records.push_back(std::exchange(record, {}));
    if (sample.records.back().unclosed) break;
    if (sample.records.size() >= fewest_records && lines.bytes().position() - start > enough_bytes) break;
  }
  sample.comment.cells = reader.split(comment);
  measure_width(sample);
  return sample;
}

// With decimal commas declared, "1,5" is one number, and commas delimit only if nothing else does.
std::size_t merit(const Sample& sample, const TableOptions& options) {
  const bool last_resort = sample.delimiter == ',' && options.decimal == ",";
  return last_resort ? std::min<std::size_t>(sample.numbers, 1) : sample.numbers;
}

[[noreturn]] void refuse_without_numbers(const Sample& sample, LineReader& lines,
                                         const TableOptions& options) {
  if (sample.records.empty()) {
    lines.bytes().refuse(options.skip_lines > 0 ? "has no rows below data.skip_lines; lower that key"
                                                : "has no rows; a table needs at least one row of numbers");
  }
  RecordReader(lines, sample.delimiter, {}).require_closed(sample.records.back());
  const Record& shown = sample.records[std::min<std::size_t>(1, sample.records.size() - 1)];
  const std::string text = fmt::to_string(fmt::join(shown.cells, std::string(1, sample.delimiter)));
  lines.refuse(shown.line,
               fmt::format("found {} and no row of numbers up to line {}; cells must be plain numbers, "
                           "data.delimiter says what separates them and data.skip_lines where they start",
                           quote(text), sample.records.back().line));
}

}  // namespace

Sample take_sample(LineReader& lines, const TableOptions& options) {
  const std::string_view delimiters = candidate_delimiters(options);
  Sample best = sample_with(delimiters.front(), lines);
  for (const char delimiter : delimiters.substr(1)) {
    Sample other = sample_with(delimiter, lines);
    if (merit(other, options) > merit(best, options)) best = std::move(other);
  }
  if (best.numbers == 0) refuse_without_numbers(best, lines, options);
  return best;
}

}  // namespace rhoflow::table
