#include "models/two_layer/limit/gibbs_state.hpp"

#include <boost/math/special_functions/lambert_w.hpp>
#include <numbers>

#include "activation/activation.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/limit/start_law.hpp"
#include "support/cancel.hpp"
#include "support/in_doubles.hpp"
#include "support/parallel.hpp"
#include "support/quadrature.hpp"

namespace rhoflow {
namespace {

constexpr Index nodes_in_block = 256;

// A randomised two-point rule for s = χ²_d/d, whose mean is exactly 1. One point comes from the uniform
// number. The other is on the other side of 1 with the same s e^(−s), by Lambert's W. The density p has ∫ (s
// − 1) p ds = 0 between two such points, so the rule is unbiased.
std::array<WeightedLength, 2> paired_squares(Index dim, double uniform) {
  const double own = std::pow(gaussian_length(dim, std::sqrt(uniform)).value, 2);
  if (std::abs(own - 1) < 1e-6 || own < 1e-100) return {{{1, 0.5}, {1, 0.5}}};
  const double level = -own * std::exp(-own);
  const double other =
      -(own < 1 ? boost::math::lambert_wm1(level, InDoubles()) : boost::math::lambert_w0(level, InDoubles()));
  return {{{own, (other - 1) / (other - own)}, {other, (1 - own) / (other - own)}}};
}

}  // namespace

GibbsState::GibbsState(const Problem& problem, double temperature, double mass, ImportanceNodes nodes)
    : problem_(problem),
      sample_(problem.train.value()),
      temperature_(temperature),
      mass_(mass),
      variance_(temperature / problem.flow.weight_decay),
      is_homogeneous_(problem.flow.activation.is_homogeneous()),
      nodes_(std::move(nodes)) {}

// σ(x·Θ), with a row for each node.
Matrix GibbsState::outputs(Index first, Index count) const {
  const Matrix inner = (is_homogeneous_ ? 1 : std::sqrt(variance_)) * nodes_.points.middleRows(first, count);
  return activations(problem_.flow.activation, inner, sample_.inputs);
}

// The free energy is that of the dual, E[ℓ + r f] − T log Z, which is concave in r and largest at the fixed
// point. It is −∞ where Z is infinite.
GibbsState::Law GibbsState::law_of(const Vector& function) const {
  const Index count = nodes_.points.rows();
  const double rows = product(sample_.size()), dim = product(problem_.dim());
  const Blocks blocks{count, nodes_in_block};
  const double operations = product(count, rows, dim + 20);
  Misfit misfit = misfit_of(problem_.flow.loss, sample_.targets, function);
  Law law;
  law.residual = std::move(misfit.residual);
  law.outer.resize(count);
  law.squares.setOnes(count);
  for_each_block(blocks, operations, [&](Index first, Index length) {
    law.outer.segment(first, length) =
        dense::times(outputs(first, length), law.residual) / (rows * problem_.flow.weight_decay);
  });
  Vector logs = nodes_.log_weights;
  if (is_homogeneous_) {
    const Eigen::ArrayXd room = 1 - law.outer.array().square();
    if (!(room > 0).all()) return law;
    logs.array() -= dim / 2 * room.log();
    law.squares = dim * variance_ / room;
  } else {
    logs += law.outer.cwiseAbs2() / (2 * variance_);
  }
  law.shares = (logs.array() - logs.maxCoeff()).exp();
  const double log_sum = logs.maxCoeff() + std::log(law.shares.sum());
  law.shares /= law.shares.sum();
  law.free_energy =
      (misfit.total + law.residual.dot(function)) / rows -
      mass_ * temperature_ * (log_sum + (dim + 1) / 2 * std::log(2 * std::numbers::pi * variance_));
  const Vector weights = mass_ * law.shares.cwiseProduct(law.outer).cwiseProduct(law.squares);
  law.function =
      sum_over_blocks(Blocks::at_most(64, count, nodes_in_block), sample_.size(), operations,
                      [&](Index first, Index length, VectorSpan sum) {
                        for (Index at = first; at < first + length; at += nodes_in_block) {
                          const Index part = std::min(nodes_in_block, first + length - at);
                          sum += dense::transposed_times(outputs(at, part), weights.segment(at, part));
                        }
                      });
  return law;
}

// For each node: its probability times E[(θ σ(x·Θ))²]/σ(x·node)².
Vector GibbsState::outer_squares() const {
  const double kurtosis = is_homogeneous_ ? 1 + 2 / product(problem_.dim()) : 1;
  const auto squares = now_.squares.array();
  return now_.shares.array() * squares * (kurtosis * squares * now_.outer.array().square() + variance_);
}

Vector GibbsState::importance() const {
  const Vector sizes = now_.shares.array() * (now_.squares.array() * now_.outer.array().square() + variance_);
  return now_.shares + sizes / sizes.sum();
}

// ∂f/∂r is the covariance of θ σ(x·Θ) over the law, divided by nT.
Matrix GibbsState::response() const {
  const Vector roots = outer_squares().cwiseSqrt();
  Matrix moments = -now_.function * now_.function.transpose() / (mass_ * mass_);
  for_each_block({roots.size(), 4 * nodes_in_block}, 0, [&](Index first, Index length) {
    dense::add_gram(roots.segment(first, length).asDiagonal() * outputs(first, length), moments);
  });
  dense::mirror(moments);
  return mass_ / product(sample_.size(), temperature_) * moments;
}

// Damped Newton iteration on the dual. It reuses an earlier ∂f/∂r while each step cuts the defect by 4.
void GibbsState::solve(Guess& guess, const std::function<void()>& check) {
  constexpr int most_steps = 300;
  constexpr double exact = 1e-12, nearly_exact = 1e-7;
  const auto curvature = [&]() -> Vector {
    constexpr double rounding = 1e-8;
    const Vector all = loss_function(problem_.flow.loss).curvature(sample_.targets, now_.residual, [&] {
      return guess.function;
    });
    if (all.minCoeff() < -rounding)
      throw InputError(
          "flow.loss is not convex, so there may be several Gibbs states; give the limit a time");
    return all.cwiseMax(0);
  };
  const double size = problem_.scales().target * std::sqrt(sample_.size());
  Vector& function = guess.function;
  // First move f towards the targets, until the residual is small enough for Z to be finite.
  now_ = law_of(function);
  for (int step = 0; !std::isfinite(now_.free_energy) && step < most_steps; ++step) {
    function +=
        std::min(std::ldexp(1e-3, step), 0.5) * now_.residual.cwiseQuotient(curvature().cwiseMax(1e-300));
    now_ = law_of(function);
  }
  bool is_stale = guess.response.size() == 0;
  for (int step = 0; std::isfinite(now_.free_energy) && step < most_steps; ++step) {
    check();
    const Vector defect = now_.function - function, roots = curvature().cwiseSqrt();
    if (defect.norm() <= exact * size) return;
    if (is_stale) guess.response = response();
    Matrix system = roots.asDiagonal() * guess.response * roots.asDiagonal();
    system.diagonal().array() += 1;
    if (!dense::factor_cholesky(system)) break;
    Vector move = roots.cwiseProduct(defect);
    dense::solve_cholesky(system, move);
    // The system was solved for √ℓ″ δf. Divide by √ℓ″ where that is safe; elsewhere use δf = defect − (∂f/∂r)
    // ℓ″ δf, which is equal but loses digits to cancellation.
    move = (roots.array() > 1e-3)
               .select(move.cwiseQuotient(roots), defect - guess.response * roots.cwiseProduct(move));

    const double floor =
        now_.free_energy - 1e-13 * (std::abs(now_.free_energy) + size * size / product(sample_.size()));
    Law next = law_of(function + move);
    int halvings = 0;
    for (; !(next.free_energy >= floor) && halvings < 60; ++halvings) next = law_of(function + (move /= 2));
    if (!(next.free_energy >= floor)) break;
    const bool is_slow = (next.function - function - move).norm() > defect.norm() / 4;
    if (is_slow && is_stale && defect.norm() <= nearly_exact * size) return;
    is_stale = is_slow || halvings > 0;
    function += move;
    now_ = std::move(next);
  }
  throw SolverFailure(
      "Newton's method does not reach the Gibbs state; raise flow.temperature or flow.weight_decay");
}

// Antithetic sampling: θ takes two values symmetric about its mean, and |Θ|² the two of paired_squares().
Particles GibbsState::particles() const {
  const Index copies = particles_per_node(problem_.flow.activation), count = nodes_.points.rows();
  Vector deviations = nodes_.uniforms.col(0).unaryExpr([](double u) { return -normal_quantile(u / 2); });
  deviations *= std::sqrt(variance_ / now_.shares.dot(deviations.cwiseAbs2()));
  Particles all(copies * count, problem_.dim());
  for (Index k = 0; k < count; ++k) {
    check_cancelled();
    std::array<WeightedLength, 2> squares{{{1, 1}}};
    if (is_homogeneous_) squares = paired_squares(problem_.dim(), nodes_.uniforms(k, 1));
    for (Index copy = 0; copy < copies; ++copy) {
      const Index j = copies * k + copy;
      const double scale = std::sqrt(now_.squares[k] * squares[copy / 2].value);
      all.inner().row(j) = (is_homogeneous_ ? scale : std::sqrt(variance_)) * nodes_.points.row(k);
      all.outer()[j] = scale * now_.outer[k] + (copy % 2 == 0 ? deviations[k] : -deviations[k]);
      all.mass()[j] = std::max(mass_ * now_.shares[k] * squares[copy / 2].weight / 2, 1e-200);
    }
  }
  return all;
}

}  // namespace rhoflow
