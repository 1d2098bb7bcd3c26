#include "models/two_layer/field/orbit_field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "models/two_layer/field/device/device_field.hpp"
#include "models/two_layer/field/hinges.hpp"
#include "models/two_layer/field/population.hpp"
#include "models/two_layer/field/pull_field.hpp"
#include "models/two_layer/field/series.hpp"
#include "models/two_layer/measure/merged.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// A series longer than these costs more than the quadrature of each pair, or the closed forms of its hinges.
constexpr Index first_terms = 32, most_terms = 512, terms_per_pair_of_hinges = 64;
constexpr double precision_of_neurons = 1e-14;

// The least smooth term of ReLU's U is φ³/6π, as the angle φ between two neurons goes to 0. This takes the
// fewest nodes in ξ that integrate such a term to the precision.
NormalRule rings_of(const Problem& problem) {
  NormalRule one{Eigen::ArrayXd::Ones(1), Eigen::ArrayXd::Ones(1)};
  if (!problem.orbits) return one;
  const Orbits& orbits = *problem.orbits;
  if (orbits.is_dimension_free()) return {0 * one.nodes, one.weights};
  constexpr Index most_rings = 48;
  const double dim = orbits.law->dim();
  const auto rule_of = [&](Index count) {
    NormalRule rule = orbits.law->gauss(count);
    rule.nodes /= std::sqrt(dim);
    return rule;
  };
  // E (1 − ξ²)^(3/2) is the ratio of two spheres' constants.
  const double exact = SphereMap(dim).peak() / SphereMap(dim + 3).peak();
  const auto error_of = [&](const NormalRule& rule) {
    return std::abs((rule.weights * (1 - rule.nodes.square()).pow(1.5)).sum() - exact) /
           (6 * std::numbers::pi);
  };
  Index count = 2;
  while (count < most_rings && error_of(rule_of(count)) > orbits.precision) count += 1 + count / 8;
  return rule_of(orbits.is_check ? count + 1 + count / 4 : count);
}

class OrbitField : public PullField {
 public:
  OrbitField(const Problem& problem, double precision)
      : problem_(problem),
        has_bias_(problem.encoding.bias),
        precision_(problem.orbits ? problem.orbits->precision : std::max(precision, precision_of_neurons)),
        rings_(rings_of(problem)),
        own_(without_width(problem.flow.activation)),
        of_teacher_(without_width(problem.teacher_activation)),
        mean_square_(target_mean_square(problem) + problem.noise * problem.noise),
        has_closed_form_(problem.flow.activation.is_homogeneous() && !has_bias_),
        own_hinges_(hinges_of(own_)) {
    if (own_hinges_) {
      by_hinges_.emplace(*own_hinges_, has_bias_, precision_);
      const Index count = std::ssize(*own_hinges_);
      most_terms_ = std::min(most_terms, terms_per_pair_of_hinges * count * count);
    }
    if (!own_.as_ramps && own_.breaks.empty())
      most_terms_ = std::max(most_terms, longest_series(own_, problem.start.total()));
    if (!problem.teacher) return;
    if (own_hinges_ && problem.hermite_degrees.empty()) teacher_hinges_ = hinges_of(of_teacher_);
    // On a neuron of an orbit the teacher pulls as it does on (u, s), in k + 1 dimensions.
    plain_ = {static_cast<const Data&>(problem), Particles(0, problem.dim()), problem.flow};
    if (has_closed_form_ && has_relu_fields(plain_)) {
      relu_target_ = make_cpu_field(plain_);
    } else if (teacher_hinges_) {
      plain_.teacher =
          problem.teacher_activation.is_homogeneous() ? merge_parallel(*problem.teacher) : *problem.teacher;
    } else {
      teacher_.emplace(problem, of_teacher_, std::max(most_terms, most_terms_));
      // Doubling can take a series to twice the most that is worth trying.
      teacher_sources_ = NeuronSeries::as_sources(*teacher_, 2 * most_terms_);
    }
  }

  Matrix interaction(const Matrix& a, const Matrix& b) override {
    if (std::optional<Matrix> products = products_by_series(a, b)) return -*products;
    const GaussianRidges rows = ridges_at({a.data(), a.rows(), a.cols()}),
                         columns = a.rows() == b.rows() && a == b ? rows
                                                                  : ridges_at({b.data(), b.rows(), b.cols()});
    Matrix products = Matrix::Zero(a.rows(), b.rows());
    parallel_for(
        a.rows(), product(products.size(), rings_.nodes.size(), GaussianRidges::pair_cost), [&](Index i) {
          for (Index k = 0; k < b.rows(); ++k) {
            for (Index ring = 0; ring < rings_.nodes.size(); ++ring) {
              const double correlation = rows.correlation(i, columns, k, rings_.nodes[ring]);
              products(i, k) -=
                  rings_.weights[ring] * expect<0>(rows.neurons[i], columns.neurons[k], correlation)(0, 0);
            }
          }
        });
    return products;
  }

 private:
  // Rows of g and then Φ.
  struct Pulls {
    Matrix of_target, of_network;
  };

  // 2L = E y² − E[f y] − E[f r].
  double derivatives(ParticleView particles, Matrix& pulls) override {
    const Pulls found = pulls_on(particles.inner(), particles);
    pulls = residual_of(particles.inner(), found);
    const Vector weights = particles.mass().cwiseProduct(particles.outer());
    const double twice =
        mean_square_ -
        ranks_of(particles).sum(weights.dot(found.of_target.col(particles.dim) + pulls.col(particles.dim)));
    // Near a perfect fit the terms cancel to rounding, of either sign.
    return twice < 0 ? 0 : twice / 2;
  }

  Matrix residual_pulls(ParticleView particles, const Matrix& directions) override {
    const MatrixView probes(directions.data(), directions.rows(), directions.cols());
    return residual_of(probes, pulls_on(probes, particles));
  }

  Matrix residual_of(MatrixView probes, const Pulls& found) const {
    Matrix pulls = found.of_target - found.of_network;
    if (problem_.orbits && problem_.orbits->is_dimension_free())
      hold_unpulled(probes, problem_.orbits->signals(), std::sqrt(mean_square_), pulls);
    return pulls;
  }

  Pulls pulls_on(MatrixView probes, ParticleView sources) {
    if (ranks_of(sources).size() > 1) return pulls_on(probes, joined(particles_of(sources)));
    Pulls found = has_closed_form_ ? by_angles(probes, sources) : by_series(probes, sources);
    if (by_hinges_ && found.of_network.size() == 0)
      found.of_network = (*by_hinges_)(probes, sources, *own_hinges_, rings_);
    if (teacher_hinges_ && !relu_target_)
      found.of_target = (*by_hinges_)(probes, *plain_.teacher, *teacher_hinges_);
    const bool lacks_target = teacher_ && found.of_target.size() == 0,
               lacks_network = found.of_network.size() == 0;
    if (lacks_target || lacks_network) {
      const GaussianRidges own = ridges_at(probes);
      if (lacks_target) found.of_target = own.pulls(*teacher_);
      if (lacks_network) found.of_network = by_pairs(own, probes, sources);
    }
    if (const FormulaTarget* formula = problem_.formula.get()) {
      found.of_target =
          NeuronSeries(own_, probes, has_bias_, formula->series().degree() + 1, precision_of_neurons)
              .pulls(formula->series(), formula->columns());
    }
    return found;
  }

  // ReLU's closed form, in one dimension more: a probe is at (u, s, 0), and a ring at (u, s ξ, s √(1 − ξ²)).
  Pulls by_angles(MatrixView probes, ParticleView sources) {
    const Index dim = probes.cols(), count = sources.count;
    Particles lifted(probes.rows(), dim + 1), rings(count * rings_.nodes.size(), dim + 1);
    lifted.inner().leftCols(dim) = probes;
    for (Index ring = 0; ring < rings_.nodes.size() && count > 0; ++ring) {
      const double cosine = rings_.nodes[ring];
      auto inner = rings.inner().middleRows(ring * count, count);
      inner.leftCols(dim) = sources.inner();
      inner.col(dim) = std::sqrt((1 - cosine) * (1 + cosine)) * inner.col(dim - 1);
      inner.col(dim - 1) *= cosine;
      rings.outer().segment(ring * count, count) = sources.outer();
      rings.mass().segment(ring * count, count) = rings_.weights[ring] * sources.mass();
    }
    probe_ridges_.assign(lifted, {.dim = dim + 1});
    source_ridges_.assign(rings, {.dim = dim + 1});
    probe_ridges_.pull_by(source_ridges_);
    Pulls found{{}, Matrix(probes.rows(), dim + 1)};
    probe_ridges_.read_pulls(0, {found.of_network.data(), probes.rows(), dim + 1});
    // With σ(z) = (1 − λ) ReLU(z) + λz, the kernel is (1 − λ)² times ReLU's, plus λ Θ·Θ′.
    if (const double leak = problem_.flow.activation.leak; leak != 0) {
      found.of_network *= (1 - leak) * (1 - leak);
      found.of_network.rowwise() +=
          leak * dense::transposed_times(rings.inner(), rings.mass().cwiseProduct(rings.outer())).transpose();
    }
    // Φ is homogeneous of degree 1.
    const auto fill_potential = [&](Matrix& pulls) {
      pulls.col(dim) = pulls.leftCols(dim).cwiseProduct(probes).rowwise().sum();
    };
    fill_potential(found.of_network);
    if (!relu_target_) return found;
    found.of_target.resize(probes.rows(), dim + 1);
    found.of_target.leftCols(dim) = relu_target_->potential_gradient({.dim = dim}, probes);
    fill_potential(found.of_target);
    return found;
  }

  // By Cauchy and Schwarz, n terms leave at most the two neurons' tails times the nth power of their cosine.
  // Pulls that no affordable series gives are left empty.
  Pulls by_series(MatrixView probes, ParticleView sources) const {
    const MatrixView pulling(sources.weights, sources.count, probes.cols());
    const Eigen::ArrayXd reach = reach_of(probes, rings_.nodes),
                         cosines = reach * reach_of(pulling, rings_.nodes);
    const double with_teacher = largest_cosine_with_teacher(probes);
    // The fewest terms that reach the precision, or 0.
    const auto terms_for = [&](const Vector& tails, const Vector& other_tails) {
      std::array<Index, 2> needed{};
      Eigen::ArrayXd powers = rings_.weights;
      double power = 1;
      for (Index n = 1; n < tails.size() && std::ranges::min(needed) == 0; ++n) {
        powers *= cosines;
        power *= with_teacher;
        if (needed[0] == 0 && !(teacher_ && tails[n] * teacher_sources_.tails[n] * power > precision_))
          needed[0] = n;
        if (needed[1] == 0 && !(tails[n] * other_tails[n] * powers.sum() > precision_)) needed[1] = n;
      }
      return needed;
    };
    if (probes.rows() == 0) return {};

    // The longest Θ usually has the slowest series, and one neuron costs little to try.
    Index longest = 0, terms = first_terms;
    probes.rowwise().squaredNorm().maxCoeff(&longest);
    bool has_network = true;
    for (;; terms *= 2) {
      const Vector tails = series_of({probes.row(longest).data(), 1, probes.cols()}, terms).tails();
      const auto needed = terms_for(tails, tails);
      if (std::ranges::min(needed) == 0 && terms < most_terms_) continue;
      has_network = needed[1] > 0;
      if (!has_network && !(teacher_ && needed[0] > 0)) return {};
      // The last terms of a series serve only to estimate its tail.
      terms = std::min(terms, std::ranges::max(needed) + first_terms / 4);
      break;
    }
    for (;; terms *= 2) {
      const NeuronSeries own = series_of(probes, terms);
      const std::optional<NeuronSeries> others =
          sources.weights == probes.data() ? std::nullopt : std::optional(series_of(pulling, terms));
      const Vector& tails = own.tails();
      const auto [of_target, of_network] = terms_for(tails, others ? others->tails() : tails);
      if (has_network && of_network == 0 && terms < most_terms_) continue;
      const Vector weights = sources.mass().cwiseProduct(sources.outer());
      return {teacher_ && of_target > 0 ? own.pulls(teacher_sources_, of_target) : Matrix(),
              of_network > 0
                  ? own.pulls((others ? *others : own).as_sources(weights, rings_, of_network), of_network)
                  : Matrix()};
    }
  }

  // For unit (u, s) and (u′, s′), |u·u′ + s s′ ξ| is at most √(u² + s² |ξ|) √(u′² + s′² |ξ|). This is the
  // most of the first factor, for each ξ.
  Eigen::ArrayXd reach_of(MatrixView inner, const Eigen::ArrayXd& rings) const {
    const Index last = inner.cols() - (has_bias_ ? 2 : 1);
    double rest = 1;
    for (Index j = 0; j < inner.rows(); ++j)
      rest = std::fmin(rest, inner(j, last) * inner(j, last) / inner.row(j).head(last + 1).squaredNorm());
    return (1 - (1 - rings.abs()) * rest).sqrt();
  }

  double largest_cosine_with_teacher(MatrixView probes) const {
    if (!teacher_) return 0;
    const Index inputs = teacher_->units.cols();
    const Matrix products = dense::row_products(probes.leftCols(inputs), teacher_->units);
    double largest = 0;
    // fmax passes over the 0/0 of a probe that has no direction.
    for (Index j = 0; j < probes.rows(); ++j)
      largest = std::fmax(
          largest, products.row(j).lpNorm<Eigen::Infinity>() / safe_norm(probes.row(j).data(), inputs));
    return largest;
  }

  NeuronSeries series_of(MatrixView inner, Index terms) const {
    return {own_, inner, has_bias_, terms, std::max(precision_ / 100, 1e-15)};
  }

  // E[σ(x·a) σ(x·b)] for each row of `a` and of `b`, if an affordable series reaches the precision at any
  // cosine.
  std::optional<Matrix> products_by_series(const Matrix& a, const Matrix& b) const {
    for (Index terms = first_terms; own_.breaks.empty() && terms <= most_terms_; terms *= 2) {
      const NeuronSeries rows = series_of({a.data(), a.rows(), a.cols()}, terms),
                         columns = a.rows() == b.rows() && a == b
                                       ? rows
                                       : series_of({b.data(), b.rows(), b.cols()}, terms);
      if (rows.tails()[terms] * columns.tails()[terms] > precision_) continue;
      const Matrix of_rings = columns.covariances(rows.as_sources(Vector::Ones(a.rows()), rings_, terms));
      Matrix products = rows.means() * columns.means().transpose();
      for (Index ring = 0; ring < rings_.nodes.size(); ++ring)
        products += of_rings.middleRows(ring * a.rows(), a.rows());
      return products;
    }
    return std::nullopt;
  }

  Matrix by_pairs(const GaussianRidges& own, MatrixView probes, ParticleView sources) const {
    const bool is_mutual = sources.weights == probes.data();
    GaussianRidges pulling = is_mutual ? own : ridges_at({sources.weights, sources.count, probes.cols()});
    pulling.weights = sources.mass().cwiseProduct(sources.outer());
    Matrix pulls = Matrix::Zero(probes.rows(), probes.cols() + 1);
    for (Index ring = 0; ring < rings_.nodes.size(); ++ring)
      pulls += rings_.weights[ring] * (is_mutual ? pulling.mutual_pulls(rings_.nodes[ring])
                                                 : own.pulls(pulling, rings_.nodes[ring]));
    return pulls;
  }

  GaussianRidges ridges_at(MatrixView inner) const {
    const bool is_closed =
        own_.as_ramps && (!teacher_ || !problem_.hermite_degrees.empty() || of_teacher_.as_ramps);
    return {inner, Vector::Ones(inner.rows()), has_bias_, own_,
            is_closed ? shortest_series : std::max(most_terms, longest_series(own_, inner.rows()))};
  }

  const Problem& problem_;
  bool has_bias_;
  double precision_;
  NormalRule rings_;  ///< Its nodes are ξ.
  Integrand own_, of_teacher_;
  double mean_square_;  ///< Of y, with the noise.
  bool has_closed_form_;
  std::optional<Hinges> own_hinges_, teacher_hinges_;
  std::optional<HingePulls> by_hinges_;
  Index most_terms_ = most_terms;
  Problem plain_;
  std::unique_ptr<Field> relu_target_;
  std::optional<GaussianRidges> teacher_;  ///< Absent if `relu_target_` or `teacher_hinges_` is used.
  NeuronSeries::Sources teacher_sources_{};
  Ridges probe_ridges_, source_ridges_;
};

}  // namespace

std::unique_ptr<Field> make_orbit_field(const Problem& problem, double precision) {
  return std::make_unique<OrbitField>(problem, precision);
}

bool takes_orbit_field(const Problem& problem) {
  return problem.is_population() && !(problem.orbits && problem.orbits->cube) &&
         (!has_relu_fields(problem) || problem.encoding.bias);
}

double target_mean_square(const Problem& problem) {
  if (problem.orbits && problem.orbits->cube) return problem.orbits->cube->targets.cwiseAbs2().mean();
  return problem.formula ? problem.formula->series().mean_square : teacher_mean_square(problem);
}

void hold_unpulled(MatrixView inner, Index signals, double size, Matrix& pulls) {
  constexpr double rounding = 1e-13;
  auto along_signal = pulls.leftCols(signals).array();
  along_signal =
      (inner.leftCols(signals).array() == 0 && along_signal.abs() < rounding * size).select(0, along_signal);
}

}  // namespace rhoflow
