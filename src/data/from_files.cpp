#include "data/from_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "config/option.hpp"
#include "data/classes.hpp"
#include "data/encoding.hpp"
#include "data/indicators.hpp"
#include "data/later_files.hpp"
#include "data/missing.hpp"
#include "data/row_numbers.hpp"
#include "rhoflow/errors.hpp"
#include "support/random.hpp"
#include "support/text.hpp"
#include "table/names.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// Removes a column from the table and returns it.
Vector take_column(Table& table, Index column) {
  Vector taken = table.values.col(column);
  std::vector<Index> others(table.names.size());
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + column);
  table.values = table.values(Eigen::indexing::all, others).eval();
  table.names.erase(table.names.begin() + column);
  return taken;
}

// The keys of the layout apply to the training file too, so one that suits only this file could spoil that.
TableOptions options_after(const Encoding& training, const Config::Data& data) {
  TableOptions options = table_options(data);
  options.ignored_must_exist = false;
  if (training.delimiter.empty()) return options;
  options.remedy = fmt::format("correct that, or save it with the header, delimiter and decimal mark of {}",
                               data.file.string());
  options.usable_keys = {"data.missing", "data.ignore", "data.target_file"};
  if (training.decimal.empty()) options.usable_keys.emplace_back("data.decimal");
  return options;
}

// If no name is known, as with "y_test", the columns are matched by position.
void order_as_in_training(Table& targets, const Encoding& training, const fs::path& file) {
  const std::vector<std::string> names = output_names(training);
  if (std::ranges::none_of(names, [&](const std::string& name) { return targets.find(name).has_value(); }))
    return;
  std::vector<Index> order;
  order.reserve(names.size());
  for (const std::string& name : names) order.push_back(find_column(targets.names, name, file.string()));
  targets.values = targets.values(Eigen::indexing::all, order).eval();
}

Table read_targets(const Config& config, const Encoding& training, const fs::path& file,
                   const fs::path& inputs_file, Index rows) {
  TableOptions options = options_after(training, config.data);
  // A name may be in both files, as "id" is, but a position is one among the inputs.
  std::erase_if(options.ignore, [](const std::string& name) { return table::are_positions({name}); });
  options.target = "";
  options.precedent = Precedent{.inputs = {}, .delimiter = training.delimiter, .decimal = training.decimal};
  Table table = read_table(file, options);
  const bool is_test = !training.target.empty();
  const Index outputs = is_test && !has_classes(config) ? training.outputs() : table.values.cols();
  if (table.values.cols() != outputs) {
    throw InputError(
        fmt::format("{}: it must have {} of targets, as the training data has, and it has {}", file.string(),
                    outputs == 1 ? "one column" : fmt::format("{} columns", outputs), table.values.cols()));
  }
  if (is_test && table.named && !has_classes(config)) order_as_in_training(table, training, file);
  for (Index column = 0; column < outputs && outputs > 1 && !is_test && !has_classes(config); ++column) {
    if (!may_number_rows(table.names[column], table.values.col(column))) continue;
    throw InputError(fmt::format(
        "{}: each column would be a target, but {} seems only to number the rows; {}", file.string(),
        quote(table.names[column]), table.named ? "add it to data.ignore" : "remove it"));
  }
  if (table.values.rows() != rows) {
    throw InputError(fmt::format("{}: {} targets for the {} rows of {}", file.string(), table.values.rows(),
                                 rows, inputs_file.string()));
  }
  if (has_classes(config) && outputs > 1) labels_from_indicators(table, file);
  return table;
}

// Columns without names stand for the classes 0, 1, 2, and so on, so the training rows must have just those.
void require_classes_as_in_training(const Table& targets, const Source& source, const Config& config) {
  if (targets.named || targets.file_columns < 2 || targets.labels.empty()) return;
  const std::vector<std::string> used = config.data.classes.empty() ? source.classes : listed_labels(config);
  const auto has_column = [&](const std::string& label) {
    return std::ranges::count(targets.labels, label) > 0;
  };
  const bool had_columns = source.labels_have_order && !source.labels.empty();
  if (had_columns ? source.labels == targets.labels : std::ranges::all_of(used, has_column)) return;
  const std::vector<std::string>& labels = had_columns ? source.labels : used;
  throw InputError(
      fmt::format("{}: its {} columns have no names, so they are the classes 0 to {}, and the training data "
                  "has {} classes, from {} to {}; give it a column for each of those, or name its columns by "
                  "their classes",
                  config.data.test_target_file.string(), targets.labels.size(), targets.labels.size() - 1,
                  labels.size(), quote(labels.front()), quote(labels.back())));
}

// The column that an entry of data.target means.
Index column_meant(const Table& table, const std::string& entry, const fs::path& file) {
  const std::string name = table.named ? table::name_meant(entry, table.file_names) : entry;
  if (table.named && table::are_positions({entry}) && !table.find(name)) {
    throw InputError(
        fmt::format("{}: data.target lists column {}, which is not there, is left out, or is a target "
                    "already; the file has {} columns",
                    file.string(), entry, table.file_columns));
  }
  return find_column(table.names, name, file.string());
}

Index target_column(const Table& table, const std::string& target, const fs::path& file, bool is_training) {
  if (table.images || table.values.cols() < 2) {
    throw InputError(fmt::format("{}: it holds {}, so the targets need {}", file.string(),
                                 table.images ? "images" : "only one column",
                                 is_training ? "data.target_file" : "data.test_target_file"));
  }
  if (table.target) return *table.target;
  return is_training ? column_meant(table, target, file) : find_column(table.names, target, file.string());
}

void require_plain_target(const Table& table, const Config::Data& data) {
  const Index last = table.values.cols() - 1;
  if (!data.target.empty() || table.indexed || !table.labels.empty() ||
      !may_number_rows(table.names[last], table.values.col(last)))
    return;
  std::vector<std::string> ignored = data.ignore;
  ignored.push_back(table.names[last]);
  const std::string name = format_value(table.names[last]);
  const std::string otherwise =
      last < 2 ? "give the targets as data.target_file"
               : fmt::format("set data.target = {} (or another column)", format_value(table.names[last - 1]));
  throw InputError(
      fmt::format("{}: the last column, {}, would be the target, but seems only to number the rows; {} and "
                  "data.ignore = {}, or set data.target = {} if it is the target",
                  data.file.string(), name, otherwise,
                  format_value(std::vector<Scalar>(ignored.begin(), ignored.end())), name));
}

// The reader knows of one target, so the others come as inputs. Returns their names as the table has them.
std::vector<std::string> take_further_targets(Table& table, const std::vector<std::string>& wanted,
                                              const fs::path& file, Matrix& targets) {
  std::vector<std::string> names;
  for (const std::string& name : wanted) {
    const Index column = column_meant(table, name, file);
    if (table.names.size() == 1)
      throw InputError(file.string() + ": no column is left as an input, beside those of data.target");
    names.push_back(table.names[column]);
    targets.conservativeResize(Eigen::NoChange, targets.cols() + 1);
    targets.rightCols(1) = take_column(table, column);
  }
  return names;
}

// Rows keep their places in the file, whichever are dropped.
Sample complete_sample(Matrix inputs, const Matrix& targets, const fs::path& file, const Notes& notes) {
  const Index count = targets.rows();
  const std::vector<Index> kept = complete_rows(inputs, targets.cwiseAbs().rowwise().sum(), file, notes);
  Sample all{std::move(inputs), VectorView(targets.data(), targets.size()),
             Vector::LinSpaced(count, 0, static_cast<double>(count - 1))};
  if (std::ssize(kept) < count) return subset(all, kept);
  return all;
}

}  // namespace

Source read_source(const Config& config, const Notes& notes) {
  const Config::Data& data = config.data;
  TableOptions options = table_options(data);
  if (data.target_file.empty()) options.target = data.target;
  options.classifies = has_classes(config);
  options.labels = listed_labels(config);
  Table table = read_table(data.file, options);
  Source source;
  source.labels = table.labels;
  source.named = table.named;
  source.delimiter = table.delimiter;
  source.decimal = table.decimal;
  Matrix targets;
  if (data.target_file.empty()) {
    const Index column = target_column(table, data.target, data.file, true);
    require_plain_target(table, data);
    source.target = table.names[column];
    source.target_place = column;
    targets = take_column(table, column);
    if (!data.further_targets.empty()) source.columns_with_targets = table.names;
    source.further_targets = take_further_targets(table, data.further_targets, data.file, targets);
  } else {
    const Table apart =
        read_targets(config, layout_of(source), data.target_file, data.file, table.values.rows());
    std::vector<std::string> names = apart.names;
    for (std::string& name : names)
      name = apart.named ? name : (names.size() == 1 ? "y" : fmt::format("y{}", name));
    source.target = names[0];
    source.further_targets.assign(names.begin() + 1, names.end());
    if (source.decimal.empty()) source.decimal = apart.decimal;
    targets = apart.values;
    source.labels = apart.labels;
    source.labels_have_order = true;
  }
  source.columns = table.names;
  source.is_table = !table.images;
  source.is_byte_images = table.images && table.byte_valued;
  source.train = complete_sample(std::move(table.values), targets, data.file, notes);
  if (has_classes(config)) require_every_class(source, targets, config);
  return source;
}

void select_rows(Source& source, const Config& config) {
  const Config::Data& data = config.data;
  Sample& train = *source.train;
  if (data.rows) {
    if (*data.rows > train.size()) {
      refuse(config, "data.rows",
             fmt::format("data.rows is {}, and the data has only {}", *data.rows, train.size()));
    }
    train = subset(train, random_subset(train.size(), *data.rows, data.seed, Purpose::row_subset));
  }
  if (data.test_fraction.value_or(0) == 0) return;

  const Index held_out = std::llround(*data.test_fraction * static_cast<double>(train.size()));
  if (held_out == 0 || held_out == train.size()) {
    refuse(config, "data.test_fraction",
           fmt::format("data.test_fraction = {} of {} rows leaves none to {} on", *data.test_fraction,
                       train.size(), held_out == 0 ? "test" : "train"));
  }
  const std::vector<Index> test_rows = random_subset(train.size(), held_out, data.seed, Purpose::test_split);
  std::vector<Index> train_rows;
  for (Index row = 0; row < train.size(); ++row) {
    if (!std::ranges::binary_search(test_rows, row)) train_rows.push_back(row);
  }
  source.test = subset(train, test_rows);
  train = subset(train, train_rows);
}

Sample read_test_file(const Config& config, const Source& source, const Notes& notes) {
  const Config::Data& data = config.data;
  const Encoding training = layout_of(source);
  Precedent precedent = precedent_of(data, training);
  precedent.target_place = source.target_place;
  const bool holds_further = data.test_target_file.empty() && !source.further_targets.empty();
  if (holds_further && source.columns_with_targets.empty())
    refuse(config, "data.test_file",
           "the targets are in a file of their own, so give data.test_target_file too");
  if (holds_further) {
    precedent.inputs = source.columns_with_targets;
    precedent.ignored = data.ignore;
  }
  TableOptions options = options_after(training, data);
  options.precedent = precedent;
  // In the training file data.target may have been a position.
  const std::string& target = data.target.empty() || !data.file.empty() ? source.target : data.target;
  if (data.test_target_file.empty()) options.target = data.target.empty() ? "" : target;
  options.classifies = !source.classes.empty();
  options.labels = source.labels;
  Table table = read_table(data.test_file, options);
  std::vector<std::string> labels = table.labels;
  Matrix targets;
  if (data.test_target_file.empty()) {
    targets = take_column(table, target_column(table, target, data.test_file, false));
  } else {
    const Table apart =
        read_targets(config, training, data.test_target_file, data.test_file, table.values.rows());
    require_classes_as_in_training(apart, source, config);
    targets = apart.values;
    labels = apart.labels;
  }
  Table inputs;
  inputs.values = inputs_of(std::move(table), precedent, data.test_file);
  inputs.names = precedent.inputs;
  if (holds_further) take_further_targets(inputs, source.further_targets, data.test_file, targets);
  Sample test = complete_sample(std::move(inputs.values), targets, data.test_file, notes);
  if (!source.classes.empty()) classify(test, labels, source.classes, config);
  return test;
}

}  // namespace rhoflow
