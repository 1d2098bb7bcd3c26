#include "models/two_layer/measure/orbits.hpp"

#include <fmt/format.h>

#include <cmath>

#include "config/option.hpp"
#include "data/formula_target.hpp"
#include "data/generated.hpp"
#include "data/teacher.hpp"
#include "record/layout.hpp"
#include "rhoflow/run_file.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

// Rotations of one direction are only a reflection, which saves nothing.
constexpr Index fewest_rotated = 2;
constexpr Index most_boolean_inputs = 16;

// Gram–Schmidt with reorthogonalisation. It stops at `most` + 1 rows.
Matrix span_of(const Matrix& rows, Index most) {
  constexpr double dependence = 1e-13;
  Matrix basis(std::min(rows.rows(), most + 1), rows.cols());
  Index found = 0;
  for (Index j = 0; j < rows.rows() && found <= most; ++j) {
    check_cancelled();
    Vector rest = rows.row(j).stableNormalized();
    for (int pass = 0; pass < 2; ++pass)
      rest -= dense::transposed_times(basis.topRows(found), dense::times(basis.topRows(found), rest));
    if (rest.norm() > dependence) basis.row(found++) = rest.normalized();
  }
  return found > 0 ? Matrix(basis.topRows(found)) : Matrix::Identity(1, rows.cols());
}

Matrix basis_of(const Config& config, const Data& data) {
  const Index inputs = data.encoding.scale.size();
  if (data.formula) {
    Matrix axes = Matrix::Zero(std::ssize(data.formula->columns()), inputs);
    for (Index k = 0; k < axes.rows(); ++k) axes(k, data.formula->columns()[k]) = 1;
    return axes;
  }
  // The Boolean cube is not invariant under rotations, so the directions must be axes.
  if (config.data.inputs == "boolean") return Matrix::Identity(inputs, inputs);
  return span_of(data.teacher.value().inner().leftCols(inputs), inputs);
}

Orbits orbits_with(const Config& config, const Data& data, Matrix basis) {
  const double rest =
      config.data.dim == infinite_dimension ? HUGE_VAL : static_cast<double>(basis.cols() - basis.rows());
  Orbits orbits{
      std::make_shared<const Data>(data), std::move(basis), std::make_shared<const SphereLaw>(rest), {}, {}};
  Orbits::Inputs points = orbits.reduce(data.points);
  orbits.points = std::move(points.rows);
  orbits.cosines = dense::row_products(points.rests, points.rests);
  if (config.data.inputs != "boolean") return orbits;

  if (orbits.signals() > most_boolean_inputs) {
    refuse(config, "data.inputs",
           fmt::format("the target may use {} Boolean inputs, and it uses {}", most_boolean_inputs,
                       orbits.signals()));
  }
  const Matrix corners = data.encoding.encode_inputs(corners_of_cube(orbits.signals()) * orbits.basis);
  orbits.cube = Sample{orbits.reduce(corners).rows, teach(data, corners), {}};
  return orbits;
}

}  // namespace

Orbits::Inputs Orbits::reduce(const Matrix& inputs) const {
  const Index k = signals(), dim = basis.cols(), bias = inputs.cols() - dim;
  Inputs reduced{Matrix(inputs.rows(), k + 1 + bias), inputs.leftCols(dim)};
  const Matrix signal = dense::row_products(inputs.leftCols(dim), basis);
  dense::add_product(signal, basis, reduced.rests, -1);
  reduced.rows.leftCols(k) = signal;
  reduced.rows.rightCols(bias) = inputs.rightCols(bias);
  for (Index i = 0; i < inputs.rows(); ++i) {
    // Infinitely many inputs go unnamed. Their mean square is 1.
    reduced.rows(i, k) = is_dimension_free() ? 1 : reduced.rests.row(i).norm() / std::sqrt(law->dim());
    reduced.rests.row(i).normalize();
  }
  return reduced;
}

std::optional<Orbits> find_orbits(const Config& config, const Data& data) {
  Matrix basis = basis_of(config, data);
  if (config.data.dim != infinite_dimension && basis.cols() - basis.rows() < fewest_rotated)
    return std::nullopt;
  return orbits_with(config, data, std::move(basis));
}

Problem problem_of_orbits(Orbits orbits, Particles start, const Flow& flow) {
  const Data& whole = *orbits.whole;
  const Index k = orbits.signals();
  Data data{.train = {},
            .test = {},
            .teacher = {},
            .hermite_degrees = whole.hermite_degrees,
            .teacher_activation = whole.teacher_activation,
            .noise = whole.noise,
            .encoding = {.columns = whole.formula ? whole.formula->variables() : input_names(k),
                         .target = whole.encoding.target,
                         .shift = Vector::Zero(k + 1),
                         .scale = Vector::Ones(k + 1),
                         .bias = whole.encoding.bias},
            .points = orbits.points};
  data.encoding.columns.emplace_back("rest");
  if (whole.teacher) {
    Matrix inner = Matrix::Zero(whole.teacher->count(), start.dim());
    inner.leftCols(k) =
        dense::row_products(whole.teacher->inner().leftCols(orbits.basis.cols()), orbits.basis);
    if (whole.encoding.bias) inner.rightCols(1) = whole.teacher->inner().rightCols(1);
    data.teacher.emplace(inner, whole.teacher->outer(), whole.teacher->mass());
  } else {
    const FormulaTarget own = whole.formula->in_own_coordinates();
    data.formula = std::make_shared<const FormulaTarget>(orbits.is_check ? own.coarsened() : own);
  }
  return {std::move(data), std::move(start), flow, std::make_shared<const Orbits>(std::move(orbits))};
}

void declare_orbits(Layout& layout, const Orbits& orbits, double precision) {
  layout.set_axis("signal", orbits.signals());
  layout.refer(
      "/orbits/basis", {"signal", "column"},
      "The k orthonormal directions on which the target depends. A particle's inner weights are then (u, "
      "s) and any bias: it stands for every Θ = u·basis + s ω, where ω is a unit vector across them",
      numbers_of(orbits.basis));
  layout.hold("/orbits/rest", {}, "The dimension d - k of the space of ω; inf in the dimension-free flow",
              Vector::Constant(1, orbits.law->dim()));
  layout.hold("/orbits/precision", {}, "What the averages over ω were made good to",
              Vector::Constant(1, precision));
}

Orbits read_orbits(const OutputFile& file, const Data& data) {
  const Config config = file.config();
  Matrix basis = file.matrix("/orbits/basis");
  const double precision = file.values("/orbits/precision").sum();
  const Index spare = config.data.dim == infinite_dimension ? 0 : fewest_rotated;
  if (basis.cols() != data.encoding.scale.size() || basis.rows() < 1 || basis.rows() + spare > basis.cols() ||
      !basis.allFinite() || !(precision > 0 && precision < 1) || data.train ||
      (data.formula && basis.rows() != std::ssize(data.formula->columns()))) {
    file.damaged("/orbits");
  }
  Orbits orbits = orbits_with(config, data, std::move(basis));
  orbits.precision = precision;
  orbits.is_stored = true;
  return orbits;
}

}  // namespace rhoflow
