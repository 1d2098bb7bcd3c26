#include "table/record_reader.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/limits.hpp"
#include "table/cells.hpp"

namespace rhoflow::table {
namespace {

constexpr std::size_t parsed_block = 1U << 16;
constexpr std::size_t longest_quoted_run = 1'000'000;
// Each byte in a cell raises the allowed padding by this much, so that aligned columns never reach the limit.
constexpr std::size_t room_per_byte = 32;
// Beside the inputs there may be an index, a target and a trailing delimiter.
constexpr std::size_t most_cells = max_dimension + 3;

}  // namespace

std::string_view Record::cell(std::size_t column) const {
  return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
}

std::size_t Record::extent() const {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

std::size_t Record::filled() const {
  return cells.size() - static_cast<std::size_t>(std::ranges::count_if(cells, &std::string::empty));
}

void require_closed(const Record& record, const LineReader& lines) {
  if (!record.unclosed) return;
  lines.refuse(record.line,
               "a quote opens a cell and none ends it; close it, and double (\"\") each quote inside");
}

RecordReader::RecordReader(LineReader& lines, char delimiter, CommentRule is_comment)
    : lines_(lines),
      delimiter_(delimiter),
      is_comment_(std::move(is_comment)),
      parser_(std::make_unique<csv_parser>()),
      allowed_end_(lines.bytes().position() + most_padding) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
  csv_set_blk_size(parser_.get(), parsed_block);
}

RecordReader::~RecordReader() {
  csv_free(parser_.get());
}

bool RecordReader::next(Record& record) {
  record.blank_above = record.blanks = 0;
  while (const auto line = lines_.next()) {
    const std::string_view content = trim(*line);
    if (content.empty()) {
      record.blank_above = lines_.number();
      ++record.blanks;
    } else if (!content.starts_with('#') || starts_with_spreadsheet_error(content) || !is_comment_(content)) {
      read_record(*line, record);
      if (record.unclosed) return true;
      if (record.extent() > 0) {
        for (const std::string& cell : record.cells) allowed_end_ += (cell.size() + 1) * room_per_byte;
        require_little_padding();
        return true;
      }
      record.blank_above = record.line;
      ++record.blanks;
    }
    require_little_padding();
  }
  return false;
}

// Without this, a small gzip of nothing but padding would be read for minutes.
void RecordReader::require_little_padding() const {
  if (lines_.bytes().position() > allowed_end_) lines_.refuse_padding();
}

std::vector<std::string> RecordReader::split(std::string_view text) {
  Record record;
  restart();
  feed(text, record);
  record.cells.resize(complete_ ? count_ : 0);
  return std::move(record.cells);
}

void RecordReader::read_record(std::string_view line, Record& record) {
  record.line = lines_.number();
  record.opening = line.front();
  restart();
  feed(line, record);
  const std::size_t start = lines_.bytes().position();
  while (!complete_ && lines_.bytes().position() - start < longest_quoted_run) {
    // Within a line, a stray quote (5" disk) is harmless. Across lines it could swallow rows.
    csv_set_opts(parser_.get(), CSV_EMPTY_IS_NULL | CSV_STRICT);
    const auto more = lines_.next();
    if (!more || !feed(*more, record)) break;
  }
  record.unclosed = !complete_;
  record.cells.resize(count_);
}

void RecordReader::restart() {
  csv_set_opts(parser_.get(), CSV_EMPTY_IS_NULL);
  if (!complete_) csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  count_ = 0;
  complete_ = false;
}

bool RecordReader::feed(std::string_view line, Record& record) {
  record_ = &record;
  std::string spaced;
  if (delimiter_ == ' ') {
    spaced = line;
    std::ranges::replace(spaced, '\t', ' ');
    line = spaced;
  }
  for (std::size_t done = 0; done < line.size(); done += parsed_block) {
    if (!parse(line.substr(done, parsed_block))) return false;
    if (count_ > most_cells) {
      lines_.refuse(lines_.number(),
                    fmt::format("has more cells than the maximum of {} columns; each row must be one line",
                                max_dimension));
    }
  }
  return parse("\n");
}

bool RecordReader::parse(std::string_view bytes) {
  const auto on_cell = [](void* text, std::size_t size, void* reader) {
    auto& self = *static_cast<RecordReader*>(reader);
    if (text == nullptr && self.delimiter_ == ' ') return;
    auto& cells = self.record_->cells;
    if (self.count_ == cells.size()) cells.emplace_back();
    cells[self.count_++] = trim({static_cast<const char*>(text), size});
  };
  const auto on_end = [](int, void* reader) { static_cast<RecordReader*>(reader)->complete_ = true; };
  return csv_parse(parser_.get(), bytes.data(), bytes.size(), on_cell, on_end, this) == bytes.size();
}

}  // namespace rhoflow::table
