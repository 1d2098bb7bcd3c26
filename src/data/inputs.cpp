#include "data/inputs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "activation/of_run.hpp"
#include "config/generated_keys.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "data/classes.hpp"
#include "data/encoding.hpp"
#include "data/footprint.hpp"
#include "data/formula_target.hpp"
#include "data/from_files.hpp"
#include "data/generated.hpp"
#include "data/later_files.hpp"
#include "data/particle_file.hpp"
#include "data/teacher.hpp"
#include "loss/loss.hpp"
#include "rhoflow/errors.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr Index default_dim = 5;

// Also settles data.dim.
std::optional<Particles> make_teacher(Config& config) {
  Config::Data& data = config.data;
  if (!data.dim) data.dim = listed_dimension(data);
  const bool has_teacher = labeller_of(data) == Labeller::teacher;
  if (!has_teacher || config.teacher.file.empty()) {
    data.dim = data.dim.value_or(default_dim);
    if (!has_teacher) return std::nullopt;
    require_memory(product(config.teacher.count, *data.dim + 2, 5, sizeof(double)), "the teacher",
                   "lower teacher.count");
    return generate_teacher(config.teacher, *data.dim, data.seed);
  }
  Particles teacher = read_particles(config.teacher.file, DefaultMass::one, data.arrays);
  const bool bias = data.bias.value_or(false);
  data.dim = data.dim.value_or(teacher.dim());
  if (teacher.dim() != *data.dim && !(bias && teacher.dim() == *data.dim + 1)) {
    refuse(config, "teacher.file",
           fmt::format("{} has {} inner weights for each neuron, and data.dim is {}",
                       config.teacher.file.string(), teacher.dim(), *data.dim));
  }
  return teacher;
}

Particles with_bias_column(const Particles& particles, Index dim) {
  Matrix inner = Matrix::Zero(particles.count(), dim);
  inner.leftCols(particles.dim()) = particles.inner();
  return {inner, particles.outer(), particles.mass()};
}

void settle_bias(Config& config, const Source& source, const std::optional<Particles>& start) {
  const Index inputs = std::ssize(source.columns);
  const bool suits_start = start && start->dim() == inputs + 1;
  // A neuron of the user's own is given its inputs as they are.
  const bool is_usual = source.is_table && kind_of(config).has.layers;
  const bool bias = config.data.bias.value_or(start ? suits_start : is_usual);
  if (start && start->dim() != inputs + (bias ? 1 : 0)) {
    refuse(config, "particles.file",
           fmt::format("{} has {} inner weights for each particle, and the data has {} inputs{}",
                       config.particles.file.string(), start->dim(), inputs,
                       !config.data.bias ? "" : (bias ? " and a bias" : " and no bias")));
  }
  config.data.bias = bias;
}

Matrix make_points(const Config& config, const Data& made, const Notes& notes) {
  const Config::Output& output = config.output;
  if (!output.points_file.empty()) {
    const Matrix points = read_points(config, made.encoding, notes);
    if (points.rows() > max_kernel_points) {
      throw InputError(fmt::format("{}: it has {} points, and at most {} are allowed",
                                   output.points_file.string(), points.rows(), max_kernel_points));
    }
    return made.encoding.encode_inputs(points);
  }
  if (config.is_population()) {
    // Random corners of a small cube would only repeat each other.
    const Index dim = config.data.dim.value();
    if (config.data.inputs == "boolean" && std::exp2(dim) <= static_cast<double>(output.kernel_points))
      return made.encoding.encode_inputs(corners_of_cube(dim));
    return made.encoding.encode_inputs(
        generate_inputs(config.data, output.kernel_points, Purpose::kernel_points));
  }
  const Index rows = made.train->size();
  return made.train->inputs(
      random_subset(rows, std::min(rows, output.kernel_points), config.data.seed, Purpose::kernel_points),
      Eigen::indexing::all);
}

// Past these magnitudes the loss or the kernels overflow, or the clock 1/ω does.
void check_magnitudes(const Config& config, const Sample& sample) {
  constexpr double largest = 1e50, smallest = 1e-50;
  for (const auto& [size, what] : {std::pair(sample.inputs.cwiseAbs().maxCoeff(), "input"),
                                   std::pair(sample.targets.cwiseAbs().maxCoeff(), "target")}) {
    if (size == 0 || (size >= smallest && size <= largest)) continue;
    refuse(config, "data.file",
           fmt::format("the largest {} is {:g}, and must lie between {:g} and {:g}; rescale the data or set "
                       "data.standardize = true",
                       what, size, smallest, largest));
  }
}

// A formula such as log(cosh(r)) overflows long before the squared loss does.
void check_first_loss(const Config& config, const Sample& sample) {
  const Vector zero = Vector::Zero(sample.targets.size());
  if (std::isfinite(misfit_of(loss_named(config.flow.loss), sample.targets, zero, sample.outputs()).total))
    return;
  refuse(
      config, "flow.loss",
      fmt::format("flow.loss = \"{}\" cannot be evaluated for targets as large as {:g}; set data.standardize "
                  "= true",
                  config.flow.loss, sample.targets.cwiseAbs().maxCoeff()));
}

Inputs inputs_of(Config& config, const Notes& notes, const Communicator& ranks) {
  Config::Data& data = config.data;
  Data made;
  std::optional<Particles> start;
  if (!config.particles.file.empty())
    start = read_particles(config.particles.file, DefaultMass::one_over_count, data.arrays, ranks);
  const Index width = start ? start->total() : (is_default(kind_of(config)) ? config.particles.count : 0);

  Source source;
  if (data.file.empty()) {
    made.teacher = make_teacher(config);
    made.teacher_activation = teacher_activation(config);
    const Index rows = config.is_population() ? 0 : std::llround(data.samples) + fresh_test_rows(config);
    require_room(config, rows, *data.dim, width, ranks);
    if (made.teacher) made.hermite_degrees = settle_hermite(config, *made.teacher);
    source = generate_source(config, made);
    made.noise = data.noise;
    made.formula = population_formula(config, source.columns);
  } else {
    source = read_source(config, notes);
    if (has_classes(config)) classify(source, config, notes);
    select_rows(source, config);
    require_room(config, source.train->size(), std::ssize(source.columns), width, ranks);
  }
  if (source.train && !data.test_file.empty()) source.test = read_test_file(config, source, notes);
  if (source.is_table && !data.standardize && notes) remark_on_scales(source, notes);

  if (!data.file.empty() && data.target_file.empty()) {
    data.target = source.target;
    data.further_targets = source.further_targets;
  }
  data.input_scale = data.input_scale.value_or(source.is_byte_images && !data.standardize ? 1.0 / 255 : 1);
  settle_bias(config, source, start);
  made.encoding = fit_encoding(source, data);
  made.train = std::move(source.train);
  made.test = std::move(source.test);
  for (std::optional<Sample>* sample : {&made.train, &made.test}) {
    if (!*sample) continue;
    encode(**sample, made.encoding);
    check_magnitudes(config, **sample);
    check_first_loss(config, **sample);
  }

  const Index dim = std::ssize(source.columns) + (*data.bias ? 1 : 0);
  if (made.teacher) made.teacher = with_bias_column(*made.teacher, dim);
  made.points = make_points(config, made, notes);
  return {std::move(made), std::move(start)};
}

// At data.dim = inf the data keeps only the inputs up to the last that the target uses. Random directions in
// infinite dimension are orthonormal, so a random teacher is the same as one on the axes.
Config with_named_inputs(Config config) {
  if (!config.limit.is_sought) {
    refuse(config, "data.dim",
           "data.dim = inf has no finite networks; give it a number, or use the limit command");
  }
  config.teacher.kind = "axes";
  config.data.dim = config.teacher.count;
  if (!config.teacher.file.empty()) config.data.dim.reset();
  if (!config.data.formula.empty()) config.data.dim = inputs_named_by(config.data.formula);
  return config;
}

}  // namespace

Inputs make_inputs(Config& config, const Notes& notes, const Communicator& ranks) {
  settle_keys(config);
  check(config);
  if (!kind_of(config).has.data) return {};
  if (config.data.dim != infinite_dimension) return inputs_of(config, notes, ranks);
  Config finite = with_named_inputs(config);
  Inputs inputs = inputs_of(finite, notes, ranks);
  config.data = std::move(finite.data);
  config.data.dim = infinite_dimension;
  return inputs;
}

}  // namespace rhoflow
