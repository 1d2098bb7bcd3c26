#include "data/table/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "data/table/cells.hpp"
#include "data/table/names.hpp"
#include "data/table/row_shape.hpp"
#include "support/text.hpp"

namespace rhoflow::table {
namespace {

class HeaderSearch {
 public:
  HeaderSearch(const Sample& sample, const TableOptions& options, const LineReader& lines)
      : sample_(sample), records_(sample.records), options_(options), lines_(lines), shape_(sample) {}

  Header run() const {
    if (options_.header != false) {
      if (const auto place = find_line_of_names()) return header_at(*place);
    }
    const std::size_t first = skip_titles();
    if (options_.header == false) return no_header(first);
    if (first == 0 && comment_holds_names()) return {sample_.comment.cells, sample_.comment.line, 0};
    if (options_.header == true || is_pandas_header_with_index(first)) return header_at(first);
    require_plain_row(first);
    return no_header(first);
  }

 private:
  Header no_header(std::size_t first) const { return {{}, records_[first].line - 1, first}; }

  Header header_at(std::size_t place) const {
    const Record& record = records_[place];
    Header header{record.cells, record.line, place + 1};
    if (record.cells.size() + 1 == shape_.extent() && place + 1 < records_.size()) {
      require_row_labels(place);
      header.names.insert(header.names.begin(), "");
    }
    return header;
  }

  // The last line of names above the first row. Whatever is above that is a title.
  std::optional<std::size_t> find_line_of_names() const {
    std::optional<std::size_t> found;
    const std::size_t end = options_.skip_lines ? 1 : records_.size();
    for (std::size_t place = 0; place < end; ++place) {
      const Record& record = records_[place];
      if (!found && names_an_ignored_column(record)) return place;
      if (shape_.is_row(record)) break;
      if (shape_.could_be_header(record) || is_lone_quoted_name(place)) found = place;
    }
    if (found && *found > 0) require_title_above(*found);
    return found;
  }

  // This tells "country,2019,2020" from a row.
  bool names_an_ignored_column(const Record& record) const {
    return record.cells.size() == sample_.width && shape_.is_row(record) &&
           std::ranges::any_of(options_.ignore, [&](const std::string& name) {
             return is_text(name) && !positions_of(name, record.cells).empty();
           });
  }

  bool is_lone_quoted_name(std::size_t place) const {
    return shape_.extent() == 2 && records_[place].cells.size() == 1 && quoted_as_by_r(place);
  }

  bool quoted_as_by_r(std::size_t place) const {
    return place + 1 < records_.size() && records_[place].opening == '"' &&
           records_[place + 1].opening == '"';
  }

  bool comment_holds_names() const {
    return sample_.comment.extent() >= shape_.extent() && shape_.could_be_header(sample_.comment) &&
           !shape_.stray_text(records_.front());
  }

  // With no header below it to vouch for it, only a lone piece of text passes for a title.
  std::size_t skip_titles() const {
    std::size_t place = 0;
    while (!options_.skip_lines && place + 1 < records_.size() && shape_.is_lone_text(records_[place])) {
      ++place;
    }
    if (place > 0 && shape_.extent() == 2 && options_.header != false) {
      if (options_.header == true && records_[place - 1].cells.size() == 1) return place - 1;
      if (could_be_decimal_commas(place) || counts_rows(place)) require_row_labels(place - 1);
    }
    return place;
  }

  // Of two lines of names, the second could be units or a spoilt row. A blank line sets a title apart.
  void require_title_above(std::size_t place) const {
    const Record& header = records_[place];
    const Record& above = records_[place - 1];
    if (header.blank_above > 0 || above.extent() > sample_.width || above.filled() < header.filled()) return;
    lines_.refuse(
        header.line,
        fmt::format("this line and line {} could each be the header; set data.skip_lines = {} if it "
                    "is this one, or else correct or delete this line ({} is not a number)",
                    above.line, header.line - 1, quote(header.cell(header.extent() - 1))));
  }

  // R leaves the column of row labels out of its header. So does a header that has lost a name.
  void require_row_labels(std::size_t place) const {
    if (options_.header == true || quoted_as_by_r(place)) return;
    const Record& header = records_[place];
    const bool unlike_title = shape_.extent() > 2 && (sample_.delimiter != ' ' || header.opening == ' ');
    if (unlike_title && (counts_rows(place + 1) || is_text(records_[place + 1].cell(0)))) return;
    lines_.refuse(
        header.line,
        fmt::format("has one cell fewer than the rows below it; set {}data.header = true if their first cell "
                    "is a row label, or data.skip_lines = {} if this line is a title",
                    could_be_decimal_commas(place + 1) ? R"(data.decimal = "," if each is one number, )" : "",
                    header.line));
  }

  void require_plain_row(std::size_t place) const {
    const Record& record = records_[place];
    if (!shape_.is_row(record) && record.cells.size() != sample_.width) {
      lines_.refuse(record.line,
                    fmt::format("has {} cells where the rows below it have {}; correct it, or set "
                                "data.skip_lines = {} if it is a title",
                                record.cells.size(), sample_.width, record.line));
    }
    if (const auto column = shape_.stray_text(record)) {
      lines_.refuse(record.line,
                    fmt::format("could be a header, or a row with {} in column {} where a number belongs; "
                                "correct that cell, or set data.header = true",
                                quote(record.cell(*column)), *column + 1));
    }
    if (has_numbered_names(place)) {
      lines_.refuse(record.line,
                    "counts up as numbered columns do, so it could be a header or a row; set data.header to "
                    "true or false");
    }
    const auto zero_padded = [](const Record& row) {
      return row.cell(1).size() > 1 && row.cell(1)[0] == '0';
    };
    if (const auto row = std::ranges::find_if(records_, zero_padded);
        row != records_.end() && could_be_decimal_commas(place) && !options_.delimiter) {
      lines_.refuse(row->line,
                    fmt::format(R"("{},{}" could be one number or two; set data.decimal = "," for )"
                                R"(one, or data.delimiter = "," for two)",
                                row->cell(0), row->cell(1)));
    }
  }

  // pandas names columns 0, 1, 2, ..., and statistical tables name them by year.
  bool has_numbered_names(std::size_t place) const {
    const Record& record = records_[place];
    if (place + 1 == records_.size()) return false;
    if (shape_.extent() == 1) {
      // A lone 0 is usually a value, but pandas would have spelt it as it did the others: 0.0.
      return record.cell(0) == "0" &&
             all_rows(place + 1, [](const Record& row) { return !parse_integer(row.cell(0)); });
    }
    const auto start = first_of_count(record, is_text(record.cell(0)) ? 1 : 0);
    return start && (*start == 0 || (*start >= 1800 && *start <= 2200));
  }

  bool is_pandas_header_with_index(std::size_t place) const {
    const Record& record = records_[place];
    return record.cell(0).empty() && record.cell(1) == "0" && place + 1 < records_.size() &&
           (record.extent() == 2 ? counts_rows(place + 1) : first_of_count(record, 1).has_value()) &&
           all_rows(place + 1, [](const Record& row) { return !row.cell(0).empty(); });
  }

  // If two or more cells, from `column` to the last, are consecutive integers: the first of them.
  static std::optional<long long> first_of_count(const Record& record, std::size_t column) {
    const auto start = parse_integer(record.cell(column));
    const std::size_t end = record.extent();
    if (!start || *start < 0 || *start > 9999 || end < column + 2) return std::nullopt;
    for (long long expected = *start; column < end; ++column) {
      if (parse_integer(record.cell(column)) != expected++) return std::nullopt;
    }
    return start;
  }

  bool counts_rows(std::size_t first) const {
    long long expected = records_[first].cell(0) == "0" ? 0 : 1;
    return all_rows(first, [&](const Record& row) { return parse_integer(row.cell(0)) == expected++; });
  }

  bool could_be_decimal_commas(std::size_t first) const {
    return sample_.delimiter == ',' && !options_.decimal && all_rows(first, [](const Record& row) {
             return row.cells.size() <= 2 && parse_number(fmt::to_string(fmt::join(row.cells, ",")), ',') &&
                    parse_integer(row.cell(0));
           });
  }

  template <typename Predicate>
  bool all_rows(std::size_t first, Predicate holds) const {
    for (std::size_t place = first; place < records_.size(); ++place) {
      if (!holds(records_[place])) return false;
    }
    return true;
  }

  const Sample& sample_;
  const std::vector<Record>& records_;
  const TableOptions& options_;
  const LineReader& lines_;
  RowShape shape_;
};

}  // namespace

Header find_header(const Sample& sample, const TableOptions& options, const LineReader& lines) {
  return HeaderSearch(sample, options, lines).run();
}

}  // namespace rhoflow::table
