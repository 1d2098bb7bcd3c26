#include "data/teacher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "data/formula_target.hpp"
#include "rhoflow/errors.hpp"
#include "support/limits.hpp"

namespace rhoflow {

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
  if (data.hermite_degrees.empty()) return network(teacher, inputs, data.teacher_activation);
  require_hermite_teacher(data);
  const Vector weights = teacher.mass().cwiseProduct(teacher.outer());
  Vector values = Vector::Zero(inputs.rows());
  for (Index i = 0; i < inputs.rows(); ++i) {
    for (Index n = 0; n < teacher.count(); ++n)
      values[i] += weights[n] * hermite(data.hermite_degrees[n], inputs.row(i).dot(teacher.inner().row(n)));
  }
  return values;
}

}  // namespace rhoflow
