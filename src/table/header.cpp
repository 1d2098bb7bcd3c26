#include "table/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "support/text.hpp"
#include "table/cells.hpp"
#include "table/names.hpp"
#include "table/row_shape.hpp"

namespace rhoflow::table {
namespace {

class HeaderSearch {
 public:
  HeaderSearch(const Sample& sample, const TableOptions& options, const LineReader& lines)
      : sample_(sample), records_(sample.records), options_(options), lines_(lines), shape_(sample) {}

  Header run() const {
    if (options_.header != false) {
      if (const auto place = find_known_names()) return header_at(*place);
      if (const auto place = find_line_of_names()) return header_at(*place);
    }
    const std::size_t first = skip_titles();
    if (first == 0) require_comment_is_no_row();
    require_titles_as_in_training(first);
    if (options_.header == false) return no_header(first);
    if (first == 0 && comment_holds_names()) return {sample_.comment.cells, sample_.comment.line, 0};
    if (options_.header == true || is_pandas_header_with_index(first)) return header_at(first);
    require_plain_row(first);
    require_first_row_beyond_doubt(first);
    require_no_split_fraction(first);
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

  // The training file's names mark a header above the rows, or where that file had it.
  std::optional<std::size_t> find_known_names() const {
    if (!options_.precedent) return std::nullopt;
    const Precedent& precedent = *options_.precedent;
    bool is_above_rows = true;
    for (std::size_t place = 0; place < (options_.skip_lines ? 1 : records_.size()); ++place) {
      const Record& record = records_[place];
      const bool is_in_place = is_above_rows || static_cast<Index>(record.line) == precedent.skip_lines + 1;
      if (is_in_place && !shape_.is_lone_text(record) && precedent.is_named_by(record.cells)) return place;
      is_above_rows = is_above_rows && !shape_.is_row(record);
    }
    return std::nullopt;
  }

  void require_titles_as_in_training(std::size_t first) const {
    if (!options_.precedent || options_.skip_lines || options_.precedent->named) return;
    const Index skipped = options_.precedent->skip_lines;
    if (static_cast<Index>(records_[first].line) > skipped) return;
    lines_.refuse(records_[first].line,
                  fmt::format("could be a row, or a line such as was skipped in the training file; set "
                              "data.skip_lines to 0 for a row, or else to {}",
                              skipped));
  }

  // Numbers and truth values can be names too.
  void require_first_row_beyond_doubt(std::size_t first) const {
    const Record& record = records_[first];
    const Rows below = rows_from(first + 1);
    const auto refuse_as = [&](std::string_view names) {
      lines_.refuse(
          record.line,
          fmt::format("could be a row, or a header with {}; set data.header to false or true", names));
    };
    for (std::size_t column = 0; column < record.cells.size() && !below.empty(); ++column) {
      const auto has_truth = [&](const Record& row) { return parse_truth(row.cell(column)).has_value(); };
      const auto has_numeral = [&](const Record& row) { return is_numeral(row.cell(column)); };
      if (has_truth(record) && std::ranges::all_of(below, has_numeral))
        refuse_as("the name " + quote(record.cell(column)));
    }
    if (!options_.precedent || !options_.precedent->named) return;
    const std::vector<std::string>& names = options_.precedent->inputs;
    if (std::ranges::none_of(names, is_number)) return;
    const std::set<std::string_view> known(names.begin(), names.end());
    const auto is_known = [&](const std::string& cell) { return known.contains(cell); };
    if (are_positions(record.cells) || std::ranges::any_of(record.cells, is_known))
      refuse_as("numbers for names, as in the training file but not the same ones");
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
    return is_full_row(record) && std::ranges::any_of(options_.ignore, [&](const std::string& name) {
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

  // As numpy.savetxt writes them: "# x y z".
  bool comment_holds_names() const {
    if (shape_.extent() == 1 && sample_.comment.cell(0).find(' ') != std::string_view::npos) return false;
    return sample_.comment.extent() >= shape_.extent() && shape_.could_be_header(sample_.comment) &&
           !shape_.stray_text(records_.front());
  }

  void require_comment_is_no_row() const {
    const Record& comment = sample_.comment;
    if (!is_full_row(comment) || !is_text(records_.front().cell(0))) return;
    lines_.refuse(comment.line, fmt::format("could be a comment, or a row whose label starts with #; put the "
                                            "label in quotes, or set data.skip_lines = {}",
                                            comment.line));
  }

  // Without a header below it, only a line with a single cell of text is taken for a title.
  std::size_t skip_titles() const {
    std::size_t place = 0;
    while (!options_.skip_lines && place + 1 < records_.size() && shape_.is_lone_text(records_[place])) {
      ++place;
    }
    if (place == 0) return 0;
    const Record& title = records_[place - 1];
    if (title.cells.size() == sample_.usual.width && is_text(records_[place].cell(0))) {
      lines_.refuse(title.line,
                    fmt::format("could be a title, or a row with only its first cell; fill it in, "
                                "or set data.skip_lines = {}",
                                title.line));
    }
    if (title.cells.size() > 1 || options_.header == false) return place;
    const Rows rows = rows_from(place);
    if (shape_.extent() == 2) {
      if (options_.header == true) return place - 1;
      if (could_be_decimal_commas(place) || first_cells_count(rows)) require_row_labels(place - 1);
    }
    if (!options_.delimiter && rows_join_into_numbers(rows, sample_.delimiter, '.')) {
      lines_.refuse(title.line,
                    fmt::format(R"(could be a title, or the name of one column with thousands separators; )"
                                R"(set data.skip_lines = {} for a title, or )"
                                R"(data.delimiter = "tab" for one column)",
                                title.line));
    }
    return place;
  }

  // Of two lines of names, the second could be units or a corrupt row. A blank line sets a title apart.
  void require_title_above(std::size_t place) const {
    const Record& header = records_[place];
    const Record& above = records_[place - 1];
    if (header.blank_above > 0 || above.extent() > sample_.usual.width || above.filled() < header.filled())
      return;
    lines_.refuse(header.line,
                  fmt::format("{} is not a number, so this line and line {} could each be the header; set "
                              "data.skip_lines = {} if it is this one, or else correct or delete this line",
                              quote(header.cell(header.extent() - 1)), above.line, header.line - 1));
  }

  // R leaves the column of row labels out of its header. So does a header that has lost a name.
  void require_row_labels(std::size_t place) const {
    if (options_.header == true || quoted_as_by_r(place)) return;
    const Record& header = records_[place];
    const bool unlike_title = shape_.extent() > 2 && (sample_.delimiter != ' ' || header.opening == ' ');
    if (unlike_title && first_cells_count(rows_from(place + 1))) return;
    lines_.refuse(
        header.line,
        fmt::format("has one cell fewer than the rows below it; set {}data.header = true if their first cell "
                    "is a row label, or data.skip_lines = {} if this line is a title",
                    could_be_decimal_commas(place + 1) ? R"(data.decimal = "," if each is one number, )" : "",
                    header.line));
  }

  void require_plain_row(std::size_t place) const {
    const Record& record = records_[place];
    if (!shape_.is_row(record) && record.cells.size() != sample_.usual.width) {
      lines_.refuse(record.line,
                    fmt::format("has {} cells where the rows below it have {}; correct it, or set "
                                "data.skip_lines = {} if it is a title",
                                record.cells.size(), sample_.usual.width, record.line));
    }
    if (const auto column = shape_.stray_text(record)) {
      lines_.refuse(record.line,
                    fmt::format("could be a header, or a row with {} in column {} where a number belongs; "
                                "correct that cell, or set data.header = true",
                                quote(record.cell(*column)), *column + 1));
    }
    if (has_numbered_names(place) && !(options_.precedent && options_.precedent->declared_headerless)) {
      lines_.refuse(record.line,
                    "counts up as numbered columns do, so it could be a header or a row; set data.header to "
                    "true or false, or give the columns a line of names");
    }
  }

  // Pairs of integers are two columns, unless one of them is spelt as only a fraction would be: 2,05.
  void require_no_split_fraction(std::size_t first) const {
    if (options_.delimiter || !could_be_decimal_commas(first)) return;
    for (const Record& row : rows_from(first)) {
      if (row.cell(1).size() < 2 || row.cell(1).front() != '0') continue;
      lines_.refuse(row.line, fmt::format(R"("{},{}" could be one number or two; set data.decimal = "," for )"
                                          R"(one, or data.delimiter = "," for two)",
                                          row.cell(0), row.cell(1)));
    }
  }

  // pandas names columns 0, 1, 2, ..., and statistical tables name them by year.
  bool has_numbered_names(std::size_t place) const {
    const Record& record = records_[place];
    const Rows below = rows_from(place + 1);
    if (below.empty()) return false;
    if (shape_.extent() == 1) {
      // A lone 0 is usually a value, but pandas would have spelt it as it did the others: 0.0.
      const auto is_integer = [](const Record& row) { return parse_integer(row.cell(0)).has_value(); };
      return record.cell(0) == "0" && std::ranges::none_of(below, is_integer);
    }
    const auto start = start_of_count(record, is_text(record.cell(0)) ? 1 : 0);
    return start && (*start == 0 || (*start >= 1800 && *start <= 2200));
  }

  bool is_pandas_header_with_index(std::size_t place) const {
    const Record& record = records_[place];
    const Rows below = rows_from(place + 1);
    if (!record.cell(0).empty() || record.cell(1) != "0" || below.empty()) return false;
    const auto lacks_label = [](const Record& row) { return row.cell(0).empty(); };
    return record.extent() == 2 ? first_cells_count(below)
                                : start_of_count(record, 1) && std::ranges::none_of(below, lacks_label);
  }

  bool is_full_row(const Record& record) const {
    return record.cells.size() == sample_.usual.width && shape_.is_row(record);
  }

  Rows rows_from(std::size_t place) const { return Rows(records_).subspan(place); }

  bool could_be_decimal_commas(std::size_t first) const {
    return sample_.delimiter == ',' && !options_.decimal &&
           rows_join_into_numbers(rows_from(first), ',', ',');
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
