// Proposition 4.2. Every norm in it is exact over the population, so nothing is sampled.
#include <fmt/format.h>

#include "config/conflicts.hpp"
#include "config/generated_keys.hpp"
#include "models/two_layer/analysis/frame.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "models/two_layer/analysis/representation.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/measure/side_by_side.hpp"
#include "rhoflow/adaptive.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/predict.hpp"

namespace rhoflow {
namespace {

// To rounding, since two processors may have drawn them.
bool are_same(const Particles& a, const Particles& b) {
  return a.count() == b.count() && a.dim() == b.dim() && a.weights().isApprox(b.weights()) &&
         a.mass().isApprox(b.mass());
}

std::string mismatch(const RunFile& sampled_file, const Problem& sampled, const Problem& population) {
  if (!sampled.train) return "the first must be a run on a finite sample";
  if (!population.is_population()) return "the second must be a population run (data.samples = inf)";
  const Config::Data data = sampled_file.config().data;
  if (!sampled.teacher || !has_standard_inputs(data))
    return "the sample must be of standard Gaussian inputs and a teacher";
  if (data.standardize || data.input_scale.value_or(1) != 1) {
    return "the sample must have no standardisation or input scale, since the population has none";
  }
  if (sampled.encoding.bias != population.encoding.bias) return "only one of them has a bias (data.bias)";
  if (!are_same(*sampled.teacher, *population.teacher) ||
      sampled.teacher_activation != population.teacher_activation ||
      sampled.hermite_degrees != population.hermite_degrees) {
    return "their teachers differ";
  }
  if (!are_same(sampled.start, population.start)) return "their starts differ";
  return sampled.flow == population.flow ? "" : "their [flow] keys differ";
}

Particles as_network(const Snapshot& snapshot, const Coefficients& function) {
  return {snapshot.particles().inner(), function.outer, Vector::Ones(function.outer.size())};
}

double squared_distance(const Problem& population, const Particles& a, Particles b) {
  b.outer() *= -1;
  return population_mean_square(population, side_by_side(a, b));
}

}  // namespace

Decomposition decompose_error(const RunFile& sampled, const RunFile& population) {
  const Problem problem = sampled.problem();
  Problem ideal = population.problem();
  if (const std::string why = mismatch(sampled, problem, ideal); !why.empty()) {
    throw InputError(fmt::format("{} and {}: {}", sampled.path().string(), population.path().string(), why));
  }
  refuse_conflicts(sampled.config(), Command::decompose);
  ideal.noise = 0;
  const std::unique_ptr<Field> field = make_field(ideal);
  const auto true_error = [&](const Particles& particles) {
    Matrix gradients(particles.count(), particles.dim());
    return 2 * field->gradients(particles, {gradients.data(), gradients.rows(), gradients.cols()});
  };

  // Both kernels are taken on the sample's rows.
  Workspace workspace(problem);
  StoredFrame learned(sampled, sampled.frames() - 1, workspace);
  StoredFrame limit(population, population.frames() - 1, workspace);
  const Regression with_learned(learned.snapshot, Kernel::outer), with_limit(limit.snapshot, Kernel::outer);
  const Particles ridgeless = as_network(learned.snapshot, with_learned.fit(0, default_cutoff));
  const Matrix& rows = problem.train->inputs;
  const Vector limit_values = network(limit.particles, rows, ideal.flow.activation);

  Decomposition terms;
  terms.sampled_rank = with_learned.rank(default_cutoff);
  terms.population_rank = with_limit.rank(default_cutoff);
  terms.network_error = true_error(learned.particles);
  terms.ridgeless_error = true_error(ridgeless);
  terms.representation =
      squared_distance(ideal, ridgeless, as_network(limit.snapshot, with_limit.fit(0, default_cutoff)));
  terms.approximation = true_error(limit.particles);
  // H(X,X)⁺ H(X,x) = Σ_k u_k φ_k(x) / √n, with orthonormal u_k and the eigenfunctions φ_k.
  for (Index mode = 0; mode < terms.population_rank; ++mode) {
    terms.variance_factor +=
        population_mean_square(ideal, as_network(limit.snapshot, with_limit.eigenfunction(mode))) /
        static_cast<double>(rows.rows());
  }
  const double misfit = (limit_values - teacher_values(problem, rows)).squaredNorm();
  terms.variance = (misfit + problem.noise * problem.noise) * terms.variance_factor;
  terms.bias = squared_distance(
      ideal, as_network(limit.snapshot, with_limit.fit(limit_values, 0, default_cutoff)), limit.particles);
  return terms;
}

}  // namespace rhoflow
