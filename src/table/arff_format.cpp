// Weka's ARFF: "@relation NAME", a line "@attribute NAME TYPE" for each column, "@data", and then the rows,
// either dense, as 1.5,0,oak, or sparse, as {0 1.5, 2 oak}. A comment starts with %.

#include <fmt/format.h>

#include <set>

#include "support/limits.hpp"
#include "support/text.hpp"
#include "table/arff_words.hpp"
#include "table/cells.hpp"
#include "table/formats.hpp"
#include "table/header.hpp"
#include "table/names.hpp"
#include "table/size_limits.hpp"
#include "table/table_builder.hpp"

namespace rhoflow::table {
namespace {

constexpr char arff_comment = '%';

struct Attributes {
  Header header;
  NominalValues nominal;
  std::vector<std::string> defaults;  ///< What a sparse row means by leaving each out.
};

// Up to the closing brace.
std::vector<std::string> read_nominal_values(ArffWords& words) {
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (; !words.at_end() && !words.take('}'); words.take(',')) {
    if (words.take('{')) words.refuse("has a brace inside a list of values; put quotes around that value");
    if (std::string value = words.next(); seen.insert(value).second) values.push_back(std::move(value));
  }
  return values;
}

void read_attribute(ArffWords& words, Attributes& attributes) {
  const std::string name = words.next();
  const auto values = words.take('{') ? read_nominal_values(words) : std::vector<std::string>();
  const bool is_nominal = !values.empty();
  const std::string word = is_nominal ? values.front() : words.next(), type = fold_case(word);
  const bool is_numeric = type == "numeric" || type == "real" || type == "integer";
  if (name.empty() || !(is_nominal || is_numeric || type == "string" || type == "date")) {
    words.refuse(
        fmt::format("the attribute {} has the type {}; it must be numeric, real, integer, string, date "
                    "or a list in braces, and a name with spaces needs quotes",
                    quote(name), quote(word)));
  }
  if (is_nominal) attributes.nominal[attributes.header.names.size()] = values;
  attributes.header.names.push_back(name);
  // Weka stores a nominal value as its place in the list, so 0 is the first.
  attributes.defaults.push_back(is_nominal ? word : is_numeric ? "0" : "?");
}

Attributes read_header(LineReader& lines) {
  Attributes attributes;
  lines.next_content(arff_comment);  // @relation
  while (const auto line = lines.next_content(arff_comment)) {
    ArffWords words(*line, lines);
    const std::string keyword = fold_case(words.next());
    attributes.header.line = lines.number();
    if (keyword == "@data" && !attributes.defaults.empty() && words.at_end()) return attributes;
    if (keyword != "@attribute") {
      words.refuse(fmt::format(
          "found {} in the ARFF header; it takes @attribute lines, and then @data on a line of its own",
          quote(*line)));
    }
    read_attribute(words, attributes);
    if (std::ssize(attributes.defaults) > max_dimension)
      require_allowed_size(1, static_cast<double>(attributes.defaults.size()), lines.bytes());
  }
  lines.bytes().refuse("the ARFF header has no @data line; copy or download the file again");
}

void read_sparse(ArffWords& words, const Attributes& attributes, Record& row) {
  row.cells = attributes.defaults;
  for (long long before = -1; !words.take('}'); words.take(',')) {
    const std::string word = words.next();
    const long long index = parse_integer(word).value_or(-1);
    if (index <= before || index >= std::ssize(row.cells)) {
      words.refuse(fmt::format(
          "has the index {} in a sparse row; indices ascend from 0 to at most {}, and a brace ends the row",
          quote(word), row.cells.size() - 1));
    }
    row.cells[before = index] = words.next();
  }
  words.take(',');
}

void read_dense(ArffWords& words, std::size_t width, Record& row) {
  row.cells.clear();
  for (; !words.at_end() && row.cells.size() < width; words.take(',')) row.cells.push_back(words.next());
  if (row.cells.size() == width) return;
  words.refuse(fmt::format("has {} values for {} attributes; correct the row, with ? for a missing value",
                           row.cells.size(), width));
}

bool read_row(LineReader& lines, const Attributes& attributes, Record& row) {
  const auto line = lines.next_content(arff_comment);
  if (!line) return false;
  row.line = lines.number();
  ArffWords words(*line, lines);
  if (words.take('{')) {
    read_sparse(words, attributes, row);
  } else {
    read_dense(words, attributes.defaults.size(), row);
  }
  if (words.take('{'))
    words.refuse("gives its row a weight, and all rows count alike here; delete the weights");
  if (!words.at_end()) {
    words.refuse(fmt::format(
        "has more values than the {} attributes; correct the row, and put quotes around any value "
        "with a space or a comma",
        attributes.defaults.size()));
  }
  return true;
}

Columns columns_of(LineReader& lines, const Attributes& attributes, const TableOptions& options) {
  Sample sample;
  lines.mark();
  for (Record row; read_row(lines, attributes, row);) {
    sample.records.push_back(row);
    if (is_sample_full(sample.records.size(), sample.records.size() * row.cells.size())) break;
  }
  if (sample.records.empty())
    lines.refuse(attributes.header.line, "no row follows @data; add rows of numbers");
  lines.rewind();
  lines.unmark();
  Header header = attributes.header;
  header.declared = attributes.nominal;
  return text_columns(sample, header, options, lines);
}

}  // namespace

bool is_arff(std::string_view start) {
  constexpr std::string_view keyword = "@relation";
  const std::string first = fold_case(take_content_line(start, arff_comment).substr(0, keyword.size() + 1));
  return trim(first) == keyword;
}

Table read_arff(ByteStream& file, const TableOptions& options) {
  LineReader lines(file);
  const Attributes attributes = read_header(lines);
  const Columns columns = columns_of(lines, attributes, options);
  TableBuilder builder(lines, fixed_syntax, columns, options);
  for (Record row; read_row(lines, attributes, row);) builder.append(row);
  return builder.finish();
}

}  // namespace rhoflow::table
