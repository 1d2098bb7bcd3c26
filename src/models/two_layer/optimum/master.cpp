#include "models/two_layer/optimum/master.hpp"

#include <algorithm>
#include <numeric>

#include "loss/loss.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

Master::Master(const Problem& problem, const Arrangement& arrangement)
    : problem_(problem),
      arrangement_(arrangement),
      targets_(problem.train->targets),
      is_quadratic_(loss_function(problem.flow.loss).is_quadratic),
      weights_(misfit_of(problem.flow.loss, targets_, Vector::Zero(targets_.size())).residual),
      price_(product(targets_.size(), problem.flow.weight_decay)) {
  if (price_ == 0 && !is_quadratic_) return;
  rows_.resize(targets_.size());
  std::iota(rows_.begin(), rows_.end(), 0);
  factors_ = Vector::Ones(targets_.size());
  pose(targets_);
}

Vector Master::function() const {
  Vector sum = Vector::Zero(targets_.size());
  for (const Candidate& candidate : candidates_) {
    if (candidate.value > 0) sum += candidate.value * candidate.outputs;
  }
  return sum;
}

void Master::add_column(const Candidate& candidate) {
  lasso_.add(-factors_.cwiseProduct(candidate.outputs(rows_)), {.cost = price_, .value = candidate.value});
}

void Master::pose(const Vector& offset) {
  lasso_.reset(offset);
  if (problem_.flow.weight_decay == 0 && !is_quadratic_) {
    const Vector slacks = (factors_.cwiseProduct(function()(rows_)).array() - 1).max(0);
    for (Index k = 0; k < slacks.size(); ++k)
      lasso_.add(Vector::Unit(slacks.size(), k), {.value = slacks[k]});
  }
  for (const Candidate& candidate : candidates_) add_column(candidate);
}

void Master::offer(const std::vector<UnitNeuron>& neurons) {
  constexpr Index most_idle_rounds = 5;
  const auto is_stale = [](const Candidate& candidate) { return candidate.idle_rounds > most_idle_rounds; };
  std::vector<bool> kept(lasso_.count() - candidates_.size(), true);
  for (Candidate& candidate : candidates_) {
    candidate.idle_rounds = candidate.value > 0 ? 0 : candidate.idle_rounds + 1;
    kept.push_back(!is_stale(candidate));
  }
  std::erase_if(candidates_, is_stale);
  lasso_.keep(kept);
  for (const UnitNeuron& neuron : neurons) {
    Vector outputs = neuron.sign * arrangement_.activate(arrangement_.inputs * neuron.direction);
    candidates_.push_back({{neuron.direction, neuron.sign}, std::move(outputs)});
    if (!rows_.empty()) add_column(candidates_.back());
  }
}

void Master::solve_lasso(const std::function<bool()>& is_over) {
  constexpr Index passes = 20;
  for (Index made = 0; made < 1000 + 20 * lasso_.count() && !lasso_.solve(passes) && !is_over();)
    made += passes;
  lasso_.refine();
  const Index slacks = lasso_.count() - std::ssize(candidates_);
  for (Index k = 0; k < std::ssize(candidates_); ++k) candidates_[k].value = lasso_.value(slacks + k);
}

void Master::solve(double peak, const std::function<bool()>& is_over) {
  if (problem_.flow.weight_decay == 0) return take_proximal_steps(peak, is_over);
  if (!is_quadratic_) return take_newton_steps(is_over);
  solve_lasso(is_over);
  weights_ = lasso_.sum();
}

// The loss is replaced by its expansion to second order, which weights each row by its curvature.
void Master::take_newton_steps(const std::function<bool()>& is_over) {
  constexpr int most_steps = 3;
  const auto measure = [&] {
    Misfit misfit = misfit_of(problem_.flow.loss, targets_, function());
    weights_ = std::move(misfit.residual);
    for (const Candidate& candidate : candidates_) misfit.total += price_ * candidate.value;
    return misfit.total;
  };
  double objective = measure();
  for (int step = 0; step < most_steps && !is_over(); ++step) {
    const Vector curvatures = loss_function(problem_.flow.loss)
                                  .curvature(targets_, weights_, [&] { return function(); }),
                 before = weights_;
    factors_ = curvatures.cwiseMax(1e-6 * weights_.cwiseAbs()).cwiseMax(1e-200).cwiseSqrt();
    pose(factors_.cwiseProduct(function()) + weights_.cwiseQuotient(factors_));
    std::vector<double> old;
    for (const Candidate& candidate : candidates_) old.push_back(candidate.value);
    solve_lasso(is_over);
    const double highest = objective * (1 + 1e-13);
    for (int halvings = 0; (objective = measure()) > highest && halvings < 60; ++halvings) {
      for (std::size_t k = 0; k < old.size(); ++k) candidates_[k].value = (candidates_[k].value + old[k]) / 2;
    }
    if ((weights_ - before).norm() < 1e-5 * weights_.norm()) break;
  }
}

// Constraint generation: few rows are support vectors, so rows are added only when they violate the margin.
void Master::admit_rows() {
  const Vector margins = targets_.cwiseProduct(function());
  std::vector<Index> short_rows;
  for (Index i = 0; i < margins.size(); ++i) {
    if (margins[i] < 1 && !std::ranges::binary_search(rows_, i)) short_rows.push_back(i);
  }
  if (short_rows.empty()) return;
  std::ranges::stable_sort(short_rows, {}, [&](Index i) { return margins[i]; });
  short_rows.resize(std::min(short_rows.size(), 50 + rows_.size() / 4));
  rows_.insert(rows_.end(), short_rows.begin(), short_rows.end());
  std::ranges::sort(rows_);
  factors_ = targets_(rows_);
  pose(Vector::Ones(factors_.size()));
}

// The augmented Lagrangian method: the residual of the lasso for (targets + multipliers) is the next
// multipliers. On a linear programme it ends in finitely many steps, and in fewer if the multipliers are
// scaled down. They are not updated while the lasso still lacks good neurons, or it would fit every row with
// poor ones.
void Master::take_proximal_steps(double peak, const std::function<bool()>& is_over) {
  constexpr int most_steps = 4;
  constexpr double least_share = 1e-7, most_share = 1e-2, most_excess = 0.05;
  if (price_ > 0 && peak > (1 + most_excess) * price_ && is_quadratic_) {
    solve_lasso(is_over);
    weights_ = lasso_.sum();
    return;
  }
  if (!is_quadratic_) admit_rows();
  const Vector wanted = factors_.cwiseProduct(targets_(rows_));
  Vector multipliers = factors_.cwiseProduct(weights_(rows_));
  const int allowed_steps = price_ == 0 ? 1 : most_steps;
  if (price_ == 0) price_ = peak;
  if (multipliers.isZero(0) || price_ == 0) return;
  const double scale = proximal_share_ * wanted.norm() / multipliers.norm();
  multipliers *= scale;
  lasso_.set_costs(lasso_.count() - std::ssize(candidates_), price_ *= scale);
  int steps = 0;
  for (bool is_exact = false; !is_exact && steps < allowed_steps && !is_over(); ++steps) {
    lasso_.move_offset(wanted + multipliers);
    solve_lasso(is_over);
    is_exact = (lasso_.sum() - multipliers).norm() <= 1e-15 * wanted.norm();
    multipliers = lasso_.sum();
  }
  proximal_share_ = std::clamp(proximal_share_ * (steps == most_steps ? 0.3 : 1.5), least_share, most_share);
  if (!is_quadratic_) multipliers = multipliers.cwiseMax(0);
  weights_.setZero();
  weights_(rows_) = factors_.cwiseProduct(multipliers);
}

std::vector<UnitNeuron> Master::network() const {
  // A neuron this near a plane is on it, and so on both of its sides.
  constexpr double nearness = 1e-14;
  std::vector<UnitNeuron> merged;
  std::vector<Vector> sides;
  for (const Candidate& candidate : candidates_) {
    if (candidate.value == 0) continue;
    const Eigen::ArrayXd heights = arrangement_.normals * candidate.direction;
    const Vector own =
        (heights.abs() > (arrangement_.slopes.even != 0 ? nearness : HUGE_VAL)).select(heights.sign(), 0);
    const auto agree = [](double a, double b) { return a * b >= 0; };
    std::size_t k = 0;
    while (k < merged.size() &&
           !(merged[k].sign == candidate.sign && std::ranges::equal(sides[k], own, agree)))
      ++k;
    if (k == merged.size()) {
      merged.push_back({Vector::Zero(candidate.direction.size()), candidate.sign});
      sides.push_back(own);
    }
    merged[k].direction += candidate.value * candidate.direction;
    sides[k] += own;
  }
  for (UnitNeuron& neuron : merged) {
    neuron.value = neuron.direction.norm();
    neuron.direction.normalize();
  }
  return merged;
}

}  // namespace rhoflow
