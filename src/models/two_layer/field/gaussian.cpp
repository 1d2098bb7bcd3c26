#include "models/two_layer/field/gaussian.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "activation/activation.hpp"
#include "cuda/scope.hpp"
#include "models/two_layer/field/device/gaussian_pulls.hpp"
#include "models/two_layer/field/device/series.hpp"
#include "models/two_layer/field/hinges.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/pairs.hpp"
#include "models/two_layer/field/population.hpp"
#include "models/two_layer/measure/hermite.hpp"
#include "models/two_layer/measure/merged.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/errors.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// In multiplications.
constexpr Index neuron_cost = 500'000, pair_cost = GaussianRidges::pair_cost;

// Returns the lengths.
Vector take_units(MatrixView inner, bool has_bias, Matrix& units) {
  units = inner.leftCols(inner.cols() - (has_bias ? 1 : 0));
  Vector lengths(inner.rows());
  for (Index j = 0; j < inner.rows(); ++j) {
    lengths[j] = safe_norm(units.row(j).data(), units.cols());
    if (lengths[j] != 0) units.row(j) /= lengths[j];
  }
  return lengths;
}

double bias_of(MatrixView inner, Index j, bool has_bias) {
  return has_bias ? inner(j, inner.cols() - 1) : 0;
}

// By Stein's identity E[σ′τ z] = E[σ″τ] Θ + E[σ′τ′] Θ_source. `pull` is a row of g and then Φ.
void add_pull(const GaussianRidges& own, Index j, const GaussianRidges& sources, Index k,
              const PairMeans& means, VectorSpan pull, double ring = 1) {
  const Index inputs = own.units.cols();
  const double weight = sources.weights[k];
  const double along_source = weight * means(1, 1) * sources.neurons[k].deviation;
  pull.head(inputs) += weight * means(2, 0) * own.units.row(j) + along_source * sources.units.row(k);
  if (ring != 1) pull[inputs - 1] += (ring - 1) * along_source * sources.units(k, inputs - 1);
  if (pull.size() > inputs + 1) pull[inputs] += weight * means(1, 0);
  pull[pull.size() - 1] += weight * means(0, 0);
}

double relu_mean_square(const Problem& problem, const Particles& particles) {
  if (!problem.encoding.bias) return gaussian_mean_square(particles);
  const Hinges relu{{.weight = 1, .sign = 1, .knot = 0}};
  const Matrix pulls = HingePulls(relu, true, 1e-14)(ParticleView(particles).inner(), particles, relu);
  return std::max(particles.mass().cwiseProduct(particles.outer()).dot(pulls.col(particles.dim())), 0.0);
}

}  // namespace

const Activation& without_width(const Activation& activation) {
  if (function_of(activation).has_width)
    throw InputError("the population needs an activation that depends on x·Θ alone");
  return activation;
}

bool has_relu_fields(const Problem& problem) {
  return !has_orbit_field(problem) && problem.flow.activation.is_relu() &&
         (problem.hermite_degrees.empty() ? problem.teacher_activation.is_relu() : !problem.encoding.bias);
}

GaussianRidges::GaussianRidges(MatrixView inner, Vector weights, bool has_bias, const Integrand& integrand,
                               Index most_terms, double least_length)
    : weights(std::move(weights)), has_bias(has_bias) {
  const Vector lengths = take_units(inner, has_bias, units).cwiseMax(least_length);
  // Neurons of equal length and bias share a series. The keys are bit patterns, so that NaN is ordered too.
  std::map<std::array<Index, 2>, Index> firsts;
  std::vector<Index> models;
  for (Index j = 0; j < count(); ++j) {
    const std::array key{std::bit_cast<Index>(bias_of(inner, j, has_bias)), std::bit_cast<Index>(lengths[j])};
    models.push_back(firsts.try_emplace(key, j).first->second);
  }
  neurons.resize(count());
  parallel_for(count(), product(firsts.size(), neuron_cost), [&](Index j) {
    if (models[j] == j)
      neurons[j] = GaussianNeuron(integrand, bias_of(inner, j, has_bias), lengths[j], most_terms);
  });
  for (Index j = 0; j < count(); ++j) {
    if (models[j] != j) neurons[j] = neurons[models[j]];
  }
}

GaussianRidges::GaussianRidges(const Problem& problem, const Integrand& integrand, Index most_terms)
    : has_bias(problem.encoding.bias) {
  const Particles& teacher = problem.teacher.value();
  weights = teacher.mass().cwiseProduct(teacher.outer());
  if (problem.hermite_degrees.empty()) {
    *this = {teacher.inner(), weights, has_bias, integrand, most_terms};
    return;
  }
  require_hermite_teacher(problem);
  const Vector lengths = take_units(teacher.inner(), has_bias, units);
  for (Index n = 0; n < count(); ++n)
    neurons.push_back(GaussianNeuron::hermite(problem.hermite_degrees[n],
                                              bias_of(teacher.inner(), n, has_bias), lengths[n]));
}

// Near ±1 the cosine is computed from the directions' distance, which is more accurate, and gives exactly 1
// for a neuron with itself.
double GaussianRidges::correlation(Index own, const GaussianRidges& others, Index other, double ring) const {
  const double cosine = units.row(own).dot(others.units.row(other)), side = std::copysign(1.0, cosine);
  const Index last = units.cols() - 1;
  if (ring != 1) return cosine + (ring - 1) * units(own, last) * others.units(other, last);
  if (!(std::abs(cosine) > 0.999)) return cosine;
  return side * (1 - (units.row(own) - side * others.units.row(other)).squaredNorm() / 2);
}

Matrix GaussianRidges::pulls(const GaussianRidges& sources, double ring) const {
  const Index width = units.cols() + (has_bias ? 2 : 1);
  Matrix sums = Matrix::Zero(count(), width);
  parallel_for(count(), product(count(), sources.count(), 3 * width + pair_cost), [&](Index j) {
    for (Index k = 0; k < sources.count(); ++k) {
      add_pull(*this, j, sources, k,
               expect<2>(neurons[j], sources.neurons[k], correlation(j, sources, k, ring)),
               {sums.row(j).data(), width}, ring);
    }
  });
  return sums;
}

Matrix GaussianRidges::mutual_pulls(double ring) const {
  const Index width = units.cols() + (has_bias ? 2 : 1);
  const auto add_pair = [&](Index a, Index b, VectorSpan sums) {
    const PairMeans means = expect<2>(neurons[a], neurons[b], correlation(a, *this, b, ring));
    add_pull(*this, a, *this, b, means, {&sums[a * width], width}, ring);
    if (a != b) add_pull(*this, b, *this, a, means.transpose(), {&sums[b * width], width}, ring);
  };
  const Vector sums = sum_over_pairs(count(), count() * width, 5 * width + pair_cost, add_pair);
  return MatrixView(sums.data(), count(), width);
}

double GaussianRidges::mean_square() const {
  const auto add_pair = [&](Index a, Index b, VectorSpan sum) {
    sum[0] += (a == b ? 1 : 2) * weights[a] * weights[b] *
              expect<0>(neurons[a], neurons[b], correlation(a, *this, b))(0, 0);
  };
  const double total = sum_over_pairs(count(), 1, units.cols() + pair_cost, add_pair)[0];
  return total < 0 ? 0 : total;
}

double population_mean_square(const Problem& problem, const Particles& particles) {
  if (problem.flow.activation.is_relu()) return relu_mean_square(problem, particles);
  const Integrand integrand(without_width(problem.flow.activation));
  return GaussianRidges(particles.inner(), particles.mass().cwiseProduct(particles.outer()),
                        problem.encoding.bias, integrand,
                        integrand.as_ramps ? shortest_series : longest_series(integrand, particles.count()))
      .mean_square();
}

double teacher_mean_square(const Problem& problem) {
  const Particles& teacher = problem.teacher.value();
  if (!problem.hermite_degrees.empty() && !problem.encoding.bias) return HermiteTarget(problem).mean_square();
  if (problem.hermite_degrees.empty() && problem.teacher_activation.is_relu())
    return relu_mean_square(problem, merge_parallel(teacher));
  const Integrand integrand(without_width(problem.teacher_activation));
  return GaussianRidges(problem, integrand,
                        integrand.as_ramps ? shortest_series : longest_series(integrand, teacher.count()))
      .mean_square();
}

GaussianField::GaussianField(const Problem& problem)
    : dim_(problem.dim()),
      has_bias_(problem.encoding.bias),
      own_(without_width(problem.flow.activation)),
      of_teacher_(without_width(problem.teacher_activation)),
      teacher_(problem, of_teacher_,
               own_.as_ramps && of_teacher_.as_ramps ? shortest_series
                                                     : longest_series(of_teacher_, problem.start.total())),
      most_terms_(own_.as_ramps ? shortest_series : longest_series(own_, problem.start.total())),
      target_mean_square_(teacher_.mean_square() + problem.noise * problem.noise) {
  // The GPU has no closed forms, only the series.
  if (cuda::in_use()) most_terms_ = std::max(most_terms_, cuda::SeriesTable::most_terms);
  // If the particles have closed forms among themselves, they need a series only as long as the teacher's.
  for (const GaussianNeuron& neuron : teacher_.neurons)
    most_terms_ = std::max(most_terms_, neuron.series.rows());
}

GaussianRidges GaussianField::ridges_of(ParticleView particles, double least_length) const {
  return {particles.inner(), particles.mass().cwiseProduct(particles.outer()), has_bias_, own_, most_terms_,
          least_length};
}

GaussianRidges GaussianField::ridges_at(const Matrix& directions) const {
  return {{directions.data(), directions.rows(), dim_},
          Vector::Ones(directions.rows()),
          has_bias_,
          own_,
          most_terms_};
}

Matrix GaussianField::pulls_on(const GaussianRidges& probes, const GaussianRidges& sources) const {
  const auto add_pair = [&](Index j, Index k, VectorSpan pull) {
    add_pull(probes, j, sources, k,
             expect<2>(probes.neurons[j], sources.neurons[k], probes.correlation(j, sources, k)), pull);
  };
  return cuda::in_use() ? gaussian_pulls_on_device(probes, sources, dim_ + 1, add_pair)
                        : probes.pulls(sources);
}

// 2L = E y² − E[f y] − E[f r].
double GaussianField::derivatives(ParticleView particles, Matrix& pulls) {
  const Communicator& ranks = ranks_of(particles);
  const GaussianRidges own = ridges_of(particles);
  const Matrix of_target = pulls_on(own, teacher_);
  pulls = of_target - pulls_on(own, ranks.size() == 1 ? own : ridges_of(joined(particles_of(particles))));
  const double twice =
      target_mean_square_ - ranks.sum(own.weights.dot(of_target.col(dim_) + pulls.col(dim_)));
  // Near a perfect fit the terms cancel to rounding, of either sign.
  return twice < 0 ? 0 : twice / 2;
}

Matrix GaussianField::residual_pulls(ParticleView particles, const Matrix& directions) {
  const GaussianRidges probes = ridges_at(directions);
  return pulls_on(probes, teacher_) - pulls_on(probes, ranks_of(particles).size() == 1
                                                           ? ridges_of(particles)
                                                           : ridges_of(joined(particles_of(particles))));
}

Matrix GaussianField::interaction(const Matrix& a, const Matrix& b) {
  const GaussianRidges rows = ridges_at(a), columns = ridges_at(b);
  Matrix products(a.rows(), b.rows());
  parallel_for(a.rows(), product(products.size(), dim_ + pair_cost), [&](Index i) {
    for (Index k = 0; k < b.rows(); ++k)
      products(i, k) = -expect<0>(rows.neurons[i], columns.neurons[k], rows.correlation(i, columns, k))(0, 0);
  });
  return products;
}

}  // namespace rhoflow
