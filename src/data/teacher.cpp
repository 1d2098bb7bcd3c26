#include "data/teacher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "config/option.hpp"
#include "data/formula_target.hpp"
#include "panels/smooth_panel.hpp"
#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"
#include "support/limits.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

Matrix teacher_directions(const Config::Teacher& keys, Index dim, Index seed) {
  if (keys.kind == "radial") return quadrature_directions(keys.count, dim, seed);
  if (keys.kind == "axes") {
    if (keys.count <= dim) return Matrix::Identity(keys.count, dim);
    throw InputError(
        fmt::format("teacher.kind = \"axes\" has only {} axes for teacher.count = {}", dim, keys.count));
  }
  Matrix directions(keys.count, dim);
  for (Index j = 0; j < keys.count; ++j) {
    check_cancelled();
    directions.row(j) = Random(seed, Purpose::teacher, j).unit_vector(dim);
  }
  return directions;
}

}  // namespace

// He_(k+1) = z He_k − k He_(k−1).
double hermite(Index degree, double z) {
  double value = 1, before = 0;
  for (Index k = 0; k < degree; ++k)
    before = std::exchange(value, z * value - static_cast<double>(k) * before);
  return value;
}

void require_hermite_teacher(const Data& data) {
  const Particles& teacher = data.teacher.value();
  const std::vector<Index>& degrees = data.hermite_degrees;
  const auto in_range = [](Index degree) { return degree >= 0 && degree <= max_hermite_degree; };
  if (std::ssize(degrees) != teacher.count() || !std::ranges::all_of(degrees, in_range) ||
      !teacher.inner().rowwise().norm().isOnes(1e-12)) {
    throw InputError(fmt::format(
        "each neuron of a Hermite teacher needs a degree from 0 to {}, and inner weights of length 1",
        max_hermite_degree));
  }
}

Vector teach(const Data& data, const Matrix& inputs) {
  if (data.formula) return data.formula->values(inputs);
  const Particles& teacher = data.teacher.value();
  if (teacher.dim() > inputs.cols()) {
    Matrix with_bias(inputs.rows(), teacher.dim());
    with_bias << inputs, Vector::Ones(inputs.rows());
    return teach(data, with_bias);
  }
  if (data.hermite_degrees.empty()) return network_on_cpu(teacher, inputs, data.teacher_activation);
  require_hermite_teacher(data);
  const Vector weights = teacher.mass().cwiseProduct(teacher.outer());
  Vector values = Vector::Zero(inputs.rows());
  for (Index i = 0; i < inputs.rows(); ++i) {
    for (Index n = 0; n < teacher.count(); ++n)
      values[i] += weights[n] * hermite(data.hermite_degrees[n], inputs.row(i).dot(teacher.inner().row(n)));
  }
  return values;
}

Particles generate_teacher(const Config::Teacher& keys, Index dim, Index seed) {
  const bool is_mean = keys.kind == "radial";
  Particles teacher(keys.count, dim + (keys.bias > 0 ? 1 : 0));
  teacher.inner().leftCols(dim) = teacher_directions(keys, dim, seed);
  if (!is_mean) teacher.mass().setOnes();
  for (Index j = 0; j < keys.count; ++j) {
    teacher.outer()[j] = is_mean || keys.outer == "positive" || j % 2 == 0 ? 1 : -1;
    if (keys.bias > 0) teacher.inner()(j, dim) = keys.bias * Random(seed, Purpose::teacher_bias, j).normal();
  }
  return teacher;
}

std::vector<Index> settle_hermite(const Config& config, Particles& teacher) {
  const std::vector<double>& given = config.teacher.hermite;
  if (std::ssize(given) > teacher.count()) {
    refuse(config, "teacher.hermite",
           fmt::format("teacher.hermite lists {} degrees, and the teacher has only {} neurons", given.size(),
                       teacher.count()));
  }
  std::vector<Index> degrees;
  for (Index n = 0; n < teacher.count() && !given.empty(); ++n) {
    const double length = VectorView(teacher.inner().row(n).data(), teacher.dim()).norm();
    if (!(std::abs(length - 1) <= 1e-6)) {
      refuse(config, "teacher.hermite",
             fmt::format("teacher.hermite needs inner weights of length 1, and neuron {} of {} has {:.9g}",
                         n + 1, config.teacher.file.string(), length));
    }
    teacher.inner().row(n) /= length;
    degrees.push_back(std::llround(given[n % std::ssize(given)]));
  }
  return degrees;
}

}  // namespace rhoflow
