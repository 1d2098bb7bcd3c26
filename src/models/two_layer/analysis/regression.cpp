#include "models/two_layer/analysis/regression.hpp"

#include <fmt/format.h>

#include "models/two_layer/measure/shard.hpp"
#include "rhoflow/errors.hpp"
#include "support/lapack_limits.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

bool uses_features(const Problem& problem, Kernel kernel) {
  const bool has_gates = kernel == Kernel::inner || (kernel == Kernel::tangent && problem.flow.trains_inner);
  return !has_gates && (!problem.train || problem.start.total() < problem.train->size());
}

Matrix on_rows(Snapshot& snapshot, Kernel kernel) {
  const Problem& problem = snapshot.problem();
  if (points_are_rows(problem)) return matrix_of(snapshot.kernels(), kernel);
  const Points rows(problem.train->inputs, snapshot.workspace().meter.planes());
  return matrix_of(measure_kernels(rows, snapshot.particles(), snapshot.motion(), problem.flow), kernel);
}

}  // namespace

Index rank_of(const Vector& eigenvalues, double cutoff) {
  if (eigenvalues.size() == 0) return 0;
  // Near underflow rounding is no longer relative.
  constexpr double least = 1e-280;
  return (eigenvalues.array() > std::max(cutoff * eigenvalues[0], least)).count();
}

bool points_are_rows(const Problem& problem) {
  return problem.train && problem.points.rows() == problem.train->size() &&
         problem.points == problem.train->inputs;
}

Index Regression::side(const Problem& problem, Kernel kernel) {
  if (uses_features(problem, kernel)) return problem.start.total();
  return problem.train ? problem.train->size() : 0;
}

Regression::Regression(Snapshot& snapshot, Kernel kernel) : snapshot_(snapshot), kernel_(kernel) {
  const Problem& problem = snapshot.problem();
  const Index size = side(problem, kernel);
  if (size == 0) {
    throw InputError(
        fmt::format("regression with {} needs training rows, and this is a population run", name(kernel)));
  }
  constexpr double matrices_held = 11;
  const std::string what = fmt::format("regression with a {} × {} matrix", size, size);
  constexpr std::string_view remedy = "use fewer rows or particles";
  dense::require_spectrum_fits(size, what, remedy);
  require_memory(product(size, size, matrices_held, sizeof(double)), what, remedy);
  if (!uses_features(problem, kernel)) {
    spectrum_ = dense::spectrum(on_rows(snapshot, kernel) / problem.train->size());
    return;
  }
  // Every rank gathers all the particles, which take less memory than the matrix.
  const Particles particles = joined(snapshot.particles());
  feature_scales_ = particles.mass().cwiseSqrt();
  if (kernel == Kernel::rkhs) feature_scales_.array() *= particles.inner().rowwise().norm().array();
  const Matrix products =
      -snapshot.workspace().meter.field().interaction(particles.inner(), particles.inner());
  spectrum_ = dense::spectrum(feature_scales_.asDiagonal() * products * feature_scales_.asDiagonal());
}

Vector Regression::solve(const Vector& right_side, double ridge, double cutoff) const {
  const Index modes = ridge > 0 ? eigenvalues().size() : rank(cutoff);
  const auto basis = spectrum_.vectors.topRows(modes);
  const Vector along =
      dense::times(basis, right_side).array() / (eigenvalues().head(modes).array().max(0) + ridge);
  return dense::transposed_times(basis, along);
}

Coefficients Regression::correlate_rows(const Vector& values) const {
  const Points rows(snapshot_.problem().train->inputs, snapshot_.workspace().meter.planes());
  return correlate(snapshot_, rows, values / rows.count());
}

Coefficients Regression::from_rows(const Vector& weights) const {
  return apply_kernel(snapshot_, kernel_, correlate_rows(weights));
}

Coefficients Regression::fit(double ridge, double cutoff) const {
  const Problem& problem = snapshot_.problem();
  if (problem.train) return fit(problem.train->targets, ridge, cutoff);
  const Vector potentials =
      snapshot_.workspace().meter.field().target_potential(snapshot_.particles().inner());
  return {feature_scales_.cwiseProduct(solve(feature_scales_.cwiseProduct(potentials), ridge, cutoff)), {}};
}

Coefficients Regression::fit(const Vector& targets, double ridge, double cutoff) const {
  if (feature_scales_.size() == 0) return from_rows(solve(targets, ridge, cutoff));
  const Vector right_side = feature_scales_.cwiseProduct(correlate_rows(targets).outer);
  return {feature_scales_.cwiseProduct(solve(right_side, ridge, cutoff)), {}};
}

double Regression::projected_residual(Index modes) const {
  const auto basis = spectrum_.vectors.topRows(modes);
  if (feature_scales_.size() == 0) {
    const Vector& residual = snapshot_.motion().residual;
    return dense::times(basis, residual).norm() / std::sqrt(residual.size());
  }
  const Vector potentials = ranks_of(snapshot_.particles()).join(snapshot_.motion().potentials);
  const Vector along = dense::times(basis, feature_scales_.cwiseProduct(potentials));
  return along.cwiseQuotient(eigenvalues().head(modes).cwiseSqrt()).norm();
}

Coefficients Regression::eigenfunction(Index mode) const {
  const Vector vector = spectrum_.vectors.row(mode);
  const double value = eigenvalues()[mode];
  if (feature_scales_.size() == 0) return from_rows(vector * (std::sqrt(vector.size()) / value));
  return {feature_scales_.cwiseProduct(vector) / std::sqrt(value), {}};
}

}  // namespace rhoflow
