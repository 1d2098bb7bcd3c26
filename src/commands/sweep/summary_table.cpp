#include "commands/sweep/summary_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "commands/sweep/escape_time.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/limit.hpp"
#include "store/posix_file.hpp"
#include "table/csv_writer.hpp"

namespace rhoflow {
namespace {

using Columns = std::vector<std::string>;
using Row = std::map<std::string, double>;

// Later versions only add columns after these, and tell a sweep's table by them.
Columns first_columns() {
  return {"status", "time",  "loss",        "objective", "test_loss",
          "speed",  "steps", "evaluations", "file",      "reason"};
}

Columns columns_of(bool has_limits) {
  Columns columns = first_columns();
  columns.insert(columns.end(),
                 {"error", "reliable_until", "escape_time", "escape_time_error", "alignment", "movement"});
  if (has_limits)
    columns.insert(columns.end(), {"loss_error", "objective_error", "test_loss_error", "speed_error", "width",
                                   "alignment_error", "movement_error"});
  return columns;
}

void add_escape(Row& numbers, const EscapeTime& escape) {
  numbers["escape_time"] = escape.time;
  numbers["escape_time_error"] = escape.error;
}

// A column takes its name from its dataset, and its value from the last frame. A limit has some datasets only
// in its kernel frames, so its `frame` is absent, and stands for each dataset's last.
Row last_values(const OutputFile& file, const Columns& groups, std::optional<Index> frame) {
  Row numbers;
  const auto take = [&](const std::string& column, const std::string& dataset, std::size_t rank) {
    if (!file.has(dataset) || file.shape(dataset).size() != rank) return;
    numbers[column] = file.slab(dataset, frame.value_or(file.shape(dataset).front() - 1)).tail(1)[0];
  };
  for (const std::string& column : columns_of(true)) {
    for (const std::string& group : groups) take(column, group + column, 1);
  }
  take("alignment", "/representation/alignment", 1);
  take("alignment_error", "/limit/representation_alignment_error", 1);
  take("movement", "/features/movement", 2);
  take("movement_error", "/limit/features_movement_error", 2);
  return numbers;
}

Row row_of_run(const RunFile& file) {
  Row numbers = last_values(file, {"/", "/diagnostics/", "/solver/"}, file.frames() - 1);
  const Accuracy accuracy = read_accuracy(file);
  numbers["error"] = accuracy.largest_error();
  numbers["reliable_until"] = accuracy.reliable_until();
  const Vector errors = loss_errors(file, "loss");
  add_escape(numbers, escape_time(file.times(), file.values("/diagnostics/loss"),
                                  errors.array().isNaN().select(0, errors)));
  return numbers;
}

Row row_of_limit(const OutputFile& file) {
  const Vector times = file.values("/time");
  Row numbers = last_values(file, {"/", "/diagnostics/", "/limit/"}, std::nullopt);
  const LimitLevel level = read_limit(file).levels.back();
  numbers["error"] = level.error;
  numbers["width"] = static_cast<double>(level.width);
  add_escape(numbers, escape_time(times, file.values("/limit/loss"), file.values("/limit/loss_error")));
  return numbers;
}

Row row_of(const SweepMember& member) {
  try {
    if (member.is_limit) return row_of_limit(member.limit ? *member.limit : OutputFile(member.file));
    return row_of_run(member.run ? *member.run : RunFile(member.file));
  } catch (const InputError&) {
    return {};  // A file that has gone since its run is no reason to lose the other rows.
  }
}

}  // namespace

bool is_replaceable_table(const std::filesystem::path& table) {
  if (std::error_code unreadable; !std::filesystem::exists(table, unreadable)) return true;
  std::string header;
  std::getline(std::ifstream(table), header);
  return (header + ",").find(fmt::format(",{},", fmt::join(first_columns(), ","))) != std::string::npos;
}

bool lists_as_complete(const std::filesystem::path& table, const SweepMember& member) {
  // Only a complete member has no reason.
  std::ostringstream ending;
  CsvWriter(ending << ',').text(member.file.filename().string()).text("");
  std::ifstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    if ((line + ",").find(ending.str() + ",") != std::string::npos) return true;
  }
  return false;
}

std::string table_text(const std::vector<SweepAxis>& axes, const SweepSummary& summary,
                       const std::vector<char>& has_run, bool has_limits) {
  const Columns columns = columns_of(has_limits);
  std::ostringstream text;
  CsvWriter csv(text);
  for (const SweepAxis& axis : axes) csv.text(axis.key);
  for (const std::string& column : columns) csv.text(column);
  csv.end_row();
  for (std::size_t k = 0; k < summary.members.size(); ++k) {
    const SweepMember& member = summary.members[k];
    const std::map<std::string, std::string> words{{"status", std::string(name(member.status))},
                                                   {"file", member.file.filename().string()},
                                                   {"reason", member.reason}};
    const Row numbers = has_run[k] != 0 ? row_of(member) : Row();
    for (const std::string& value : member.values) csv.text(value);
    for (const std::string& column : columns) {
      if (words.contains(column)) {
        csv.text(words.at(column));
      } else {
        csv.number(numbers.contains(column) ? numbers.at(column) : std::nan(""));
      }
    }
    csv.end_row();
  }
  return std::move(text).str();
}

void write_table(const std::filesystem::path& table, const std::string& text) {
  StagedFile file(table);
  file.write(0, std::as_bytes(std::span(text)));
  file.publish();
}

}  // namespace rhoflow
