#include "models/deep/checks.hpp"

#include <fmt/format.h>

#include "checks/accuracy_check.hpp"
#include "checks/flow_laws.hpp"
#include "checks/judge.hpp"
#include "checks/stored_check.hpp"
#include "data/source.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/kernels.hpp"
#include "models/deep/observation.hpp"
#include "store/stored_weights.hpp"
#include "support/dense.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// Of identities between sums that are taken in different orders.
constexpr double allowed_gap = 1e-9;
// K on more rows than this is checked on a subset, for which the same identity holds.
constexpr Index most_rows_of_kernel = 1024;

class FrameChecks {
 public:
  FrameChecks(const Setup& setup, double tolerance)
      : setup_(setup),
        tolerance_(tolerance),
        fall_(setup.flow.loss, setup.traits.scales, tolerance,
              [&setup](const Vector& change) { return setup.length(change); }),
        backprop_(*setup.network, setup.flow.loss, setup.ranks),
        tape_(setup.network->tape()),
        few_rows_(subset(setup.rows(), random_subset(setup.rows().size(),
                                                     std::min(setup.rows().size(), most_rows_of_kernel), 0,
                                                     Purpose::row_subset))) {
    if (few_rows_.size() < setup.rows().size())
      dissipation.note = fmt::format("on {} of the rows", few_rows_.size());
  }

  void add(double time, double steps, const Vector& weights) {
    when_ = fmt::format(" at t = {:g}", time);
    check_balance(time, steps, weights);
    check_descent(time, weights);
    check_dissipation(weights);
    if (setup_.data.points.rows() > 0) check_layers(weights);
  }

  Finding balance, descent, dissipation, layers;

 private:
  void check_balance(double time, double steps, const Vector& weights) {
    if (setup_.obstacle_to_balance() != nullptr) return;
    const auto [gap, size] = setup_.departure_from_balance(weights, time);
    largest_sizes_ = largest_sizes_.size() == 0 ? size : Vector(largest_sizes_.cwiseMax(size));
    Index neuron = 0;
    const double worst = gap.cwiseQuotient(largest_sizes_).maxCoeff(&neuron);
    balance.offer(worst, allowed_imbalance(tolerance_, steps),
                  fmt::format("the imbalance of hidden neuron {}{}", neuron + 1, when_));
  }

  void check_descent(double time, const Vector& weights) {
    const Sample& rows = setup_.rows();
    const double decay = setup_.flow.weight_decay;
    Vector velocity;
    const double objective = backprop_.velocity({weights}, rows, decay, velocity) + setup_.penalty(weights);
    // −dJ/dt by a forward pass along the velocity, which came from a backward one.
    const Vector residual = backprop_.misfit(weights, rows).residual / rows.size();
    const Vector change = backprop_.function({weights, &velocity}, rows.inputs);
    const double of_penalty = decay * setup_.dot(setup_.paced(weights), velocity);
    const double squared_speed = setup_.dot(velocity, velocity);
    const double terms = residual.norm() * change.norm() +
                         decay * setup_.length(setup_.paced(weights)) * setup_.length(velocity);
    descent.offer(std::abs(residual.dot(change) - of_penalty - squared_speed) / (terms + floor(residual)),
                  allowed_gap, "the gap between -dJ/dt and speed²" + when_);
    fall_.add(time, weights, objective, setup_.traits.scales.target, descent);
  }

  // Where the rows' pulls cancel, the speed is known only to the rounding of their sum.
  double floor(const Vector& residual) const {
    return 1e-4 * setup_.first_kernel * std::pow(residual.lpNorm<1>(), 2) + least_square;
  }

  // E E[r K r], with K's full blocks, is the squared speed that the loss alone would give.
  void check_dissipation(const Vector& weights) {
    Vector velocity;
    backprop_.velocity({weights}, few_rows_, 0, velocity);
    const Vector residual = backprop_.misfit(weights, few_rows_).residual / few_rows_.size();
    tape_->forward_from({weights}, few_rows_.inputs);
    const Matrix seed = MatrixView(residual.data(), few_rows_.size(), setup_.shape().outputs);
    const Matrix pairs = sum_of(seeded_kernels(setup_.shape(), *tape_, weights, seed));
    const double squared_speed = setup_.dot(velocity, velocity);
    dissipation.offer(std::abs(pairs.sum() - squared_speed) /
                          (squared_speed + 1e-4 * pairs.cwiseAbs().sum() + least_square),
                      allowed_gap, "the gap between E E[r K r] and speed²" + when_);
  }

  // Proposition A.2: K is the sum of the layers' parts, none of which has a negative eigenvalue. K itself is
  // applied to a vector as ∂f/∂W η ∂f/∂Wᵀ, by a backward pass and a forward one.
  void check_layers(const Vector& weights) {
    const Matrix& points = setup_.data.points;
    const Index outputs = setup_.shape().outputs;
    const std::vector<Matrix> parts = kernel_parts(setup_.shape(), *tape_, weights, points);
    const Matrix whole = sum_of(parts);
    const double unit = whole.trace() + least_square;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      layers.offer(std::max(-dense::eigenvalues(parts[k]).minCoeff(), 0.0) / unit, allowed_gap,
                   fmt::format("the violation of K_{} ⪰ 0{}", k + 1, when_));
    }
    const Vector probe = Random(0, Purpose::directions).unit_vector(points.rows());
    Vector image = Vector::Zero(points.rows());
    for (Index output = 0; output < outputs; ++output) {
      Matrix loads = Matrix::Zero(points.rows(), outputs);
      loads.col(output) = probe;
      Jet seed;
      seed.value.load_transposed(Engine::host(), loads.data(), loads.rows(), outputs);
      Vector direction(weights.size());
      tape_->forward_from({weights}, points);
      tape_->backward({weights}, seed, [&](const WeightArray& array, const Jet& left, const Jet& right) {
        Sum{&direction[array.offset]}.add_outer_products(left.value, right.value,
                                                         array.rate * array.multiplier);
      });
      image += tape_->forward_from({weights, &direction}, points).tangent.in_place().row(output) / outputs;
    }
    layers.offer((dense::times(whole, probe) - image).norm() / unit, allowed_gap,
                 "the gap between K and the sum of its parts" + when_);
  }

  const Setup& setup_;
  double tolerance_;
  FallCheck fall_;
  Backprop backprop_;
  std::unique_ptr<Tape> tape_;
  Sample few_rows_;
  std::string when_;
  Vector largest_sizes_;
};

}  // namespace

Verification verify(const RunFile& file, const Setup& setup, const std::vector<std::string>& required) {
  require_known(required, {"accuracy", "balance", "descent", "dissipation", "layers", "stored"});
  const Config config = file.config();
  FrameChecks checks(setup, config.solver.tolerance);
  StoredCheck stored(file, observe(setup, config), setup.traits.scales);
  const std::vector<Index> frames = frames_with_weights(file, setup.layout);
  for (const Index frame : frames) {
    const Vector weights = read_weights(file, frame, setup.layout);
    checks.add(file.times()[frame], file.slab("/solver/steps", frame)[0], weights);
    stored.add(weights, frame);
  }

  const std::string inexact = obstacle_to_exact_flow(file);
  const char* unbalanced = setup.obstacle_to_balance();
  Verification result;
  result.checks = {judge("accuracy", check_accuracy(file), "", required),
                   judge("balance", checks.balance, unbalanced == nullptr ? inexact : unbalanced, required),
                   judge("descent", checks.descent, inexact, required),
                   judge("dissipation", checks.dissipation, "", required),
                   judge("layers", checks.layers, "", required),
                   judge("stored", stored.finding(), "", required)};
  result.time = file.times()[frames.back()];
  result.peak.value = std::nan("");
  result.conclusion = fmt::format("The checks are on the {} frames whose weights are stored.", frames.size());
  return result;
}

}  // namespace rhoflow::deep
