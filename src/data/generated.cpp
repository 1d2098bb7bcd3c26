#include "data/generated.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "config/generated_keys.hpp"
#include "data/classes.hpp"
#include "data/drawn_inputs.hpp"
#include "data/teacher.hpp"
#include "loss/loss.hpp"
#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"

namespace rhoflow {

std::vector<std::string> input_names(Index dim) {
  std::vector<std::string> names;
  for (Index k = 1; k <= dim; ++k) names.push_back(fmt::format("x{}", k));
  return names;
}

Matrix corners_of_cube(Index dim) {
  return Matrix::NullaryExpr(Index{1} << dim, dim,
                             [](Index row, Index k) { return (row >> k) % 2 == 0 ? 1.0 : -1.0; });
}

Vector RowGenerator::formula_values(const Matrix& inputs) {
  try {
    if (!formula_) formula_.emplace(keys_.formula, input_names(inputs.cols()));
    return formula_->finite_values(inputs);
  } catch (const InputError& error) {
    throw InputError(fmt::format("data.formula, with data.dim = {}: {}", inputs.cols(), error.what()));
  }
}

Sample RowGenerator::rows(Index count, const Stream& stream) {
  DrawnInputs drawn = draw_inputs(keys_, count, stream.seed, stream.inputs, stream.round);
  Sample sample{std::move(drawn.inputs), Vector(count),
                Vector::LinSpaced(count, 0, static_cast<double>(count - 1))};
  // A problem that was built in code may have a teacher that no key names.
  const Labeller labeller = data_.teacher ? Labeller::teacher : labeller_of(keys_);
  if (data_.teacher) sample.targets = teach(data_, sample.inputs);
  if (labeller == Labeller::formula) sample.targets = formula_values(sample.inputs);
  for (Index i = 0; i < count; ++i) {
    check_cancelled();
    Random random(stream.seed, stream.labels, i, stream.round);
    if (labeller == Labeller::chance) sample.targets[i] = random.uniform() < 0.5 ? -1 : 1;
    if (labeller == Labeller::components) sample.targets[i] = keys_.mixture.labels[drawn.components[i]];
    if (keys_.noise > 0) sample.targets[i] += keys_.noise * random.normal();
  }
  return sample;
}

Matrix generate_inputs(const Config::Data& data, Index count, Purpose purpose) {
  return draw_inputs(data, count, data.seed, purpose).inputs;
}

void take_classes(Sample& sample, const Config::Data& keys, const std::vector<std::string>& classes,
                  Index outputs) {
  Vector labels = sample.targets;
  if (outputs == 1 || labeller_of(keys) != Labeller::components)
    labels = labels.unaryExpr([](double target) { return target > 0 ? 1.0 : -1.0; });
  sample.targets = outputs == 1 ? labels : Vector::Zero(labels.size() * outputs);
  for (Index i = 0; outputs > 1 && i < labels.size(); ++i) {
    // Adding 0 turns −0 into 0.
    const Index place = std::ranges::find(classes, fmt::format("{}", labels[i] + 0.0)) - classes.begin();
    sample.targets[i * outputs + place] = 1;
  }
}

Index fresh_test_rows(const Config& config) {
  const Config::Data& data = config.data;
  if (config.is_population() || !data.test_file.empty()) return 0;
  return data.test_fraction ? std::llround(std::ceil(*data.test_fraction * data.samples - 1e-9))
                            : data.test_samples;
}

Source generate_source(const Config& config, const Data& problem) {
  const Config::Data& data = config.data;
  Source source{.train = {}, .test = {}, .columns = input_names(*data.dim), .target = "y"};
  if (config.is_population()) return source;
  RowGenerator generator(data, problem);
  source.train = generator.rows(std::llround(data.samples), {data.seed, Purpose::inputs, Purpose::labels});
  if (const Index count = fresh_test_rows(config); count > 0) {
    source.test = generator.rows(count, {data.seed, Purpose::test_inputs, Purpose::test_labels});
  }
  if (!loss_function(loss_named(config.flow.loss)).classifies) return source;
  // A mixture may have more classes than two.
  const bool has_own_classes = is_one_hot(config) && labeller_of(data) == Labeller::components;
  source.classes = {"-1", "1"};
  if (has_own_classes) {
    source.classes.clear();
    for (const double label : std::set(data.mixture.labels.begin(), data.mixture.labels.end()))
      source.classes.push_back(fmt::format("{}", label + 0.0));
    if (source.classes.size() < 2 || data.noise > 0)
      throw InputError(
          "flow.loss = \"softmax\" needs two or more different data.mixture.labels, and no data.noise");
  }
  for (std::optional<Sample>* sample : {&source.train, &source.test}) {
    if (*sample)
      take_classes(**sample, data, source.classes, is_one_hot(config) ? std::ssize(source.classes) : 1);
  }
  return source;
}

}  // namespace rhoflow
