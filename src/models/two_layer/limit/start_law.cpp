#include "models/two_layer/limit/start_law.hpp"

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <vector>

#include "activation/activation.hpp"
#include "activation/table.hpp"
#include "commands/limit/family.hpp"
#include "commands/limit/refiner.hpp"
#include "config/conflicts.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "model/own_code.hpp"
#include "models/two_layer/measure/side_by_side.hpp"
#include "models/two_layer/measure/size.hpp"
#include "models/two_layer/measure/start.hpp"
#include "support/cancel.hpp"
#include "support/in_doubles.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Whether a particle that starts c times as large stays so, and is then equivalent to one of c² times the
// mass. A user's observable could tell the two apart.
bool is_scale_free(const Config& config, const Flow& flow) {
  const bool is_observed = !config.own.observables.empty() && config.data.dim != infinite_dimension;
  return !is_observed && flow.activation.is_homogeneous() && starts_balanced(config) &&
         flow.temperature == 0 && flow.path_penalty == 0 && !flow.spherical &&
         !method_named(config.solver.method).has_moments;
}

// A quadrature of a discrete law: copies of its atoms. In each half, an atom's copies add up to half its
// mass.
Particles copies_of(const Particles& atoms, Index width) {
  const Index count = atoms.count(), half = std::max(width / 2, count);
  Particles start(2 * half, atoms.dim());
  for (Index j = 0; j < start.count(); ++j) {
    const Index k = j % half % count, copies = 2 * ((half - k - 1) / count + 1);
    start.inner().row(j) = atoms.inner().row(k);
    start.outer()[j] = atoms.outer()[k];
    start.mass()[j] = atoms.mass()[k] / static_cast<double>(copies);
  }
  return start;
}

// Multiplies each θ by |N(0, 1)|. In each half, the copies of an atom take a randomly shifted grid of
// quantiles.
Particles with_gaussian_outer(Particles copies, Index atoms, Index seed) {
  const Index half = copies.count() / 2;
  for (Index j = 0; j < copies.count(); ++j) {
    const Index k = j % half % atoms, strata = (half - k - 1) / atoms + 1, stratum = j % half / atoms;
    // An atom and its opposite share their shift, which lowers the scatter of f.
    const double shift = Random(seed, Purpose::outer_weights, k % (atoms / 2), j / half).uniform();
    const WeightedLength size =
        gaussian_length(1, (static_cast<double>(stratum) + shift) / static_cast<double>(strata));
    copies.outer()[j] *= size.value;
    copies.mass()[j] *= size.weight;
  }
  return copies;
}

}  // namespace

// Importance sampling of the tail: the length has the upper tail probability v² rather than v, and the weight
// 2v corrects for that. The weighted moments are then bounded. With the plain quantile, the most distant node
// would dominate the variance.
WeightedLength gaussian_length(Index dim, double v) {
  const double shape = static_cast<double>(dim) / 2;
  return {std::sqrt(boost::math::gamma_q_inv(shape, v * v, InDoubles()) / shape), 2 * v};
}

// Tested at arguments from 1e-3 to 100, or as far as a table of σ goes.
bool has_parity(const Activation& activation, double sign) {
  double farthest = 100;
  if (activation.table) {
    const ActivationTable::Window all = activation.table->window(0, 0);
    farthest = std::min({farthest, -all.least, all.most});
  }
  const Matrix heights = farthest * Eigen::ArrayXd::LinSpaced(400, -11.5, -0.01).exp(), one{{1}};
  const Eigen::ArrayXXd right = activations(activation, heights, one),
                        left = activations(activation, -heights, one);
  return ((left - sign * right).abs() <= 1e-12 * right.abs() + 1e-15 * right.abs().minCoeff()).all();
}

StartLaw::StartLaw(const Config& config, const Problem& problem)
    : config_(config),
      problem_(problem),
      is_balanced_(starts_balanced(config)),
      is_symmetric_(config.particles.outer != "positive"),
      is_scale_free_(is_scale_free(config, problem.flow)),
      has_radius_(config.particles.init == "gaussian" && !is_scale_free_),
      has_outer_(!has_own_start(config) && config.particles.outer == "gaussian" &&
                 config.particles.outer_scale.value_or(1) > 0) {
  if (config.particles.init != "teacher") return;
  atoms_ = law_from_teacher(config, problem);
  atoms_.mass() *= config.particles.output_scale;
  if (!is_balanced_) atoms_.outer().setConstant(config.particles.outer_scale.value_or(1));
  if (is_balanced_ ? !config.particles.paired : !is_symmetric_) return;
  const Particles opposite(atoms_.inner(), -atoms_.outer(), atoms_.mass());
  atoms_ = side_by_side(atoms_, opposite);
  atoms_.mass() /= 2;
}

bool StartLaw::is_on_sphere() const {
  return !has_own_start(config_) && atoms_.count() == 0 && is_symmetric_ && !has_radius_ && !has_outer_;
}

Particles StartLaw::quadrature(Index width, Index seed) const {
  if (atoms_.count() > 0 && has_outer_)
    return with_gaussian_outer(copies_of(atoms_, width), atoms_.count(), seed);
  if (atoms_.count() > 0) return copies_of(atoms_, width);
  if (has_own_start(config_))
    return start_from(config_,
                      quadrature_of_law(starting_law(config_), width, problem_.dim() + 1, seed, Role::whole));
  Config keys = config_;
  keys.seed = seed;
  keys.particles.count = width;
  keys.particles.init = is_on_sphere() ? "quadrature" : "sphere";
  return is_on_sphere() ? generate_start(keys, problem_.dim()) : from_sobol_points(keys);
}

// Where θ is symmetric, twins with opposite θ share a node, so that f starts at 0 as it does in the limit.
Particles StartLaw::from_sobol_points(Config keys) const {
  const Index dim = problem_.dim(), twins = is_symmetric_ ? 2 : 1;
  const Activation& activation = problem_.flow.activation;
  // With such a parity, the direction −Θ would only duplicate a particle, so antipodal pairs are not used.
  const bool is_even = has_parity(activation, 1) || (is_symmetric_ && has_parity(activation, -1));
  const QuadratureNodes nodes = quadrature_nodes(
      keys.particles.count / twins, dim, (has_radius_ ? 1 : 0) + (has_outer_ ? 1 : 0), !is_even, keys.seed);

  // This has the masses, and the signs and sizes of θ at the radius `particles.scale`.
  if (has_outer_) keys.particles.outer = "sign";
  Particles start = generate_start(keys, dim);
  for (Index k = 0; k < nodes.directions.rows(); ++k) {
    check_cancelled();
    const auto uniforms = nodes.uniforms.row(k);
    const WeightedLength radius = has_radius_ ? gaussian_length(dim, uniforms[0]) : WeightedLength{1, 1};
    const WeightedLength outer = has_outer_ ? gaussian_length(1, uniforms[uniforms.size() - 1])
                                            : WeightedLength{is_balanced_ ? radius.value : 1, 1};
    for (Index j = twins * k; j < twins * (k + 1); ++j) {
      start.inner().row(j) = keys.particles.scale * radius.value * nodes.directions.row(k);
      start.outer()[j] *= outer.value;
      start.mass()[j] *= radius.weight * outer.weight;
    }
  }
  return start;
}

Particles StartLaw::half_of(const Particles& whole, Index half) const {
  const Index count = whole.count();
  std::vector<Index> kept;
  for (Index j = 0; j < count; ++j) {
    // On the sphere, particles 2k and 2k + 1 share direction k.
    if ((is_on_sphere() ? quadrature_half(j / 2, count / 2, whole.dim()) : 2 * j / count) == half)
      kept.push_back(j);
  }
  return {whole.inner()(kept, Eigen::indexing::all), whole.outer()(kept), 2 * whole.mass()(kept)};
}

Index StartLaw::coordinates() const {
  if (has_own_start(config_)) return problem_.dim() + 1;
  return (atoms_.count() > 0 ? 0 : problem_.dim() - 1) + (has_radius_ ? 1 : 0) + (has_outer_ ? 1 : 0);
}

Index StartLaw::least_width() const {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * atoms_.count())));
}

// For a Gaussian start E|Θ|⁴ is (d + 2)/d times that for a fixed radius.
double StartLaw::fourth_moment() const {
  const bool is_gaussian =
      is_scale_free_ && config_.particles.init == "gaussian" && config_.data.dim != infinite_dimension;
  return is_gaussian ? 1 + 2 / static_cast<double>(problem_.dim()) : 1;
}

// The flow depends only on μ |Θ|², but H on μ |Θ|⁴. The two-point Gauss–Radau rule of the law of |Θ|² matches
// the mass and both moments: one radius for all the particles, and the remaining mass next to the origin.
Particles StartLaw::with_radii(const Particles& quadrature) const {
  constexpr double next_to_origin = 1e-10;
  const double ratio = fourth_moment();
  if (ratio == 1) return quadrature;
  Particles outer = quadrature;
  outer.weights() *= std::sqrt(ratio);
  outer.mass() /= ratio;
  Index heaviest = 0;
  quadrature.mass()(Eigen::seqN(0, quadrature.count() / 2, 2)).maxCoeff(&heaviest);
  const auto twins = Eigen::seqN(2 * heaviest, 2);
  return side_by_side(outer, {next_to_origin * quadrature.inner()(twins, Eigen::indexing::all),
                              next_to_origin * quadrature.outer()(twins),
                              Vector::Constant(2, (1 - 1 / ratio) * config_.particles.output_scale / 2)});
}

// From a small start, the population's particles cluster on one direction, and differences far below the
// tolerance decide how they separate. Two similar tolerances can then agree and both be wrong, so the check
// pays for a much tighter one.
double StartLaw::check_tightness(const Scales& scales) const {
  constexpr double small_start = 1e-2, sensitive_tightness = 1024;
  if (!problem_.is_population() || config_.data.dim == infinite_dimension) return checking_tightness;
  return second_moment(problem_.start) * scales.input < small_start * scales.target ? sensitive_tightness
                                                                                    : checking_tightness;
}

}  // namespace rhoflow
