#include "solvers/two_layer/characteristics/advector.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/kinks/path.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/states.hpp"

namespace rhoflow {

Advector::Advector(const Problem& problem, const Planes& planes, WalkerPool& walker_pool)
    : problem_(problem), planes_(planes), walker_pool_(walker_pool) {
  if (problem.flow.trains_both() && StraightAdvector::suits(planes.dim(), planes.count()))
    straight_.emplace(planes);
}

Vector Advector::function(AdvectionState& state) const {
  const ParticleView particles = view(state);
  return straight_ ? straight_->measure(particles, state.sides)
                   : network(particles, problem_.train->inputs, problem_.flow.activation);
}

void Advector::take_in(AdvectionState& state) const {
  if (straight_) function(state);
}

void Advector::set_misfit(const Vector& function, AdvectionState& state) const {
  Misfit misfit = misfit_of(problem_.flow.loss, problem_.train->targets, function);
  state.loss = misfit.mean();
  state.residual = std::move(misfit.residual);
}

AdvectionState Advector::state_of(const Particles& particles) const {
  AdvectionState state{particles.weights(), Vector(particles.count())};
  for (Index j = 0; j < particles.count(); ++j)
    state.excess[j] = excess(inner_norm(particles, j), particles.outer()[j]);
  set_misfit(function(state), state);
  return state;
}

bool Advector::move(const WalkerPool::Visit& visit, const Walkers& walkers, const FrozenResidual& residual,
                    double time) const {
  const Flow& flow = problem_.flow;
  const ParticleView old = walkers.particles;
  const Index j = visit.particle, place = walkers.places != nullptr ? walkers.places[j] : j;
  VectorSpan inner(walkers.new_weights + j * old.dim, old.dim);
  double& outer = walkers.new_weights[old.count * old.dim + j];
  double sign = old.outer()[j] < 0 ? -1 : 1;

  // A particle that started at Θ = 0 has the gates σ′(0), so it leaves only if that is not 0.
  const bool is_idle =
      visit.inner_length == 0 && (old.outer()[j] == 0 || !flow.trains_inner ||
                                  (inner_norm(problem_.start, place) == 0 && planes_.slope_at_zero() == 0));
  if (is_idle || !flow.trains_inner) {
    const double potential =
        is_idle ? 0 : sign * visit.inner_length * visit.walker.gates().force().dot(visit.walker.direction());
    const double fade = flow.trains_outer && flow.weight_decay > 0 ? std::exp(-flow.weight_decay * time) : 1;
    inner = old.inner().row(j);
    outer = fade * old.outer()[j] + damped_time(flow.weight_decay, time) * potential;
    walkers.new_excess[j] = 0;
    return true;
  }

  Lengths lengths{visit.inner_length, std::abs(old.outer()[j]), walkers.excess[j]};
  visit.walker.close_gaps(is_gradual_);
  if (!follow_path(visit.walker, lengths, sign, residual, flow, time)) return false;
  if (flow.trains_outer && std::max(lengths.inner, lengths.outer) <= least_living) lengths = {0, 0, 0};
  if (lengths.inner == 0) {
    inner.setZero();
  } else {
    inner = lengths.inner * visit.walker.direction().head(old.dim);
  }
  outer = sign * lengths.outer;
  walkers.new_excess[j] = lengths.excess;
  return std::isfinite(lengths.inner + lengths.outer);
}

bool Advector::allows_straight_moves(double time) const {
  // Straight moves do not test for underflow, and beyond this κh weight decay could take a particle under
  // `least_living`.
  constexpr double longest_decay = 100;
  return !is_gradual_ && problem_.flow.weight_decay * time < longest_decay;
}

WalkerPool::Visitor Advector::walk(const Walkers& walkers, const FrozenResidual& residual, double time,
                                   std::atomic<bool>& lost) const {
  return [&, time](const WalkerPool::Visit& visit) {
    if (!lost.load(std::memory_order_relaxed) && !move(visit, walkers, residual, time)) lost = true;
  };
}

bool Advector::walk_all(const Walkers& walkers, const FrozenResidual& residual, double time) {
  std::atomic<bool> lost = false;
  walker_pool_.visit_all(walkers.particles, residual, walk(walkers, residual, time, lost));
  return !lost;
}

bool Advector::advect(const AdvectionState& from, const Vector& mean_residual, double time,
                      AdvectionState& to) {
  if (!mean_residual.allFinite()) return false;
  to.weights.resize(from.weights.size());
  to.excess.resize(from.excess.size());
  const FrozenResidual residual(planes_, mean_residual);
  std::atomic<bool> lost = false;
  const ParticleView particles = view(from);
  const Walkers walkers{particles, from.excess.data(), to.weights.data(), to.excess.data()};
  if (straight_ && allows_straight_moves(time)) {
    const WalkerPool::Visitor visitor = walk(walkers, residual, time, lost);
    walker_pool_.prepare();
    set_misfit(
        straight_->move({particles, from.excess, from.sides}, residual.pulls(1), time,
                        std::exp(-problem_.flow.weight_decay * time), {to.weights, to.excess, to.sides},
                        [&](Index first, Index count) {
                          walker_pool_.visit(particles, first, count, residual, visitor);
                        }),
        to);
  } else {
    lost = !walk_all(walkers, residual, time);
    set_misfit(function(to), to);
  }
  if (ranks_of(problem_.start).any(lost)) return false;
  return std::isfinite(to.loss);
}

double Advector::inner_moment(const AdvectionState& state) const {
  return rhoflow::inner_moment(view(state));
}

double Advector::outer_moment(const AdvectionState& state) const {
  return rhoflow::outer_moment(view(state));
}

double Advector::path_moment(const AdvectionState& state) const {
  const ParticleView particles = view(state);
  return integral(particles, particles.inner().rowwise().norm().cwiseProduct(particles.outer().cwiseAbs()));
}

double Advector::penalty(const AdvectionState& state) const {
  return problem_.flow.penalty(view(state));
}

double Advector::error(const ErrorNorm& norm, const AdvectionState& state, const AdvectionState& other,
                       double loss) const {
  Vector difference;
  move_along(other.weights, -1, state.weights, difference);
  return norm(view(state), difference, loss);
}

double Advector::squared_distance(AdvectionState& spoiled, const AdvectionState& other) const {
  move_along(spoiled.weights, -1, other.weights, spoiled.weights);
  return second_moment(spoiled);
}

}  // namespace rhoflow
