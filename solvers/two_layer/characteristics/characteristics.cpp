// Error control is by step doubling: a step is taken as two halves, and one more advection over the whole
// step estimates their error.
#include "solvers/two_layer/characteristics/characteristics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/step_size.hpp"
#include "solvers/two_layer/characteristics/device_advector.hpp"
#include "solvers/two_layer/characteristics/predictor.hpp"
#include "solvers/two_layer/characteristics/residual_step.hpp"
#include "solvers/two_layer/characteristics/tuning.hpp"
#include "solvers/two_layer/error_norm.hpp"
#include "solvers/two_layer/forecast.hpp"
#include "solvers/two_layer/particle_system.hpp"

namespace rhoflow {
namespace {

using namespace tuning;

// Where and how the Jacobian was measured. A checkpoint holds this, rather than its matrices.
struct LinearisationPoint {
  Vector weights, residual;
  Index rank = 0;
  Index step = 0;
  double moment = 0;             ///< kernel_moment() of `weights`.
  double wasted_iterations = 0;  ///< Iterations since then beyond those that a fresh Jacobian would need.
};

class Characteristics : public Solver {
 public:
  Characteristics(const Problem& problem, const SolverSettings& settings, const Particles& particles,
                  const Statistics& from)
      : problem_(problem),
        scales_(problem.scales()),
        tolerance_(settings.tolerance),
        least_speed_(scales_.speed() * (settings.stationary_tolerance > 0
                                            ? settings.stationary_tolerance / speed_margin
                                            : least_resolved_speed)),
        seeks_rest_(settings.stationary_tolerance > 0),
        planes_(problem.train->inputs, problem.flow.activation.leak),
        walker_pool_(planes_),
        advector_(make_advector(problem, planes_, walker_pool_)),
        jacobian_(problem, planes_, walker_pool_),
        residual_step_(*advector_, jacobian_),
        norm_(problem),
        step_size_(time_scales_of(problem, particles), from),
        particles_(particles),
        present_(advector_->state_of(particles)),
        statistics_(from) {
    statistics_.loss = present_.loss;
    statistics_.speed = 0;
    deferred_ = nothing_deferred();
    measure_present();
    refresh_jacobian(first_rank);
  }

  bool attempt(double limit) override;

  const Particles& particles() override {
    advector_->fetch(present_);
    particles_.weights() = present_.weights;
    return particles_;
  }

  const Statistics& statistics() const override { return statistics_; }

  void serialise(Archive& archive) override {
    statistics_.serialise(archive);
    step_size_.serialise(archive);
    predictor_.serialise(archive);
    advector_->fetch(present_);
    archive.of_state("weights", present_.weights);
    archive.of_state("excess", present_.excess);
    archive("residual", present_.residual);
    archive("deferred_impulse", deferred_.impulse);
    archive("deferred_residual", deferred_.residual);
    archive.of_state("linearised_weights", linearised_at_.weights);
    archive("linearised_residual", linearised_at_.residual);
    archive("linearised_rank", linearised_at_.rank);
    archive("linearised_step", linearised_at_.step);
    archive("wasted_sweeps", linearised_at_.wasted_iterations);
    archive("is_motionless", is_motionless_);
    if (!archive.restoring()) return;
    present_.loss = statistics_.loss;
    advector_->take_in(present_);
    measure_present();
    linearised_at_.moment = jacobian_.kernel_moment(view(linearised_at_.weights));
    is_measured_ = false;
  }

 private:
  ParticleView view(const Vector& weights) const { return problem_.start.with(weights); }
  ParticleView fetched(AdvectionState& state) const {
    advector_->fetch(state);
    return view(state.weights);
  }
  double objective(const AdvectionState& state) const { return state.loss + advector_->penalty(state); }
  void measure_present() {
    inner_moment_ = advector_->inner_moment(present_);
    outer_moment_ = advector_->outer_moment(present_);
  }
  double kernel_moment() const {
    return (problem_.flow.trains_outer ? inner_moment_ : 0) +
           (problem_.flow.trains_inner ? outer_moment_ : 0);
  }

  void refresh_jacobian(Index rank) {
    // From this rank on the full matrix costs no more, being symmetric and simpler to factor.
    if (full_rank_advantage * rank >= problem_.train->size()) rank = problem_.train->size();
    const double moment = jacobian_.kernel_moment(fetched(present_));
    linearised_at_ = {present_.weights, present_.residual, std::min(rank, jacobian_.highest_rank()),
                      statistics_.steps, moment};
    is_measured_ = false;
  }

  bool has_tail() const { return loss_function(problem_.flow.loss).has_exponential_tail; }
  double residual_scale() const;
  double gross_function() const;
  double function_rounding() const;
  Convergence accuracy(double step) const;
  DeferredCorrection nothing_deferred() const {
    return {Vector::Zero(present_.residual.size()), present_.residual};
  }
  using Halves = std::array<ResidualStep::Result, 2>;
  double error_of_halves(const DeferredCorrection& carried, const Halves& halves, double size);
  double allowed_error(double size) const;
  bool descends() const;
  bool has_fitted() const;
  bool was_motionless(double size);
  double stiffest_rate() const { return kernel_moment() * scales_.input * scales_.input; }
  void review_jacobian(Index iterations, bool converged);

  const Problem& problem_;
  Scales scales_;
  double tolerance_, least_speed_;
  bool seeks_rest_;
  Planes planes_;
  WalkerPool walker_pool_;
  std::unique_ptr<Advector> advector_;
  ApproximateJacobian jacobian_;
  ResidualStep residual_step_;
  ErrorNorm norm_;
  StepSize step_size_;
  Predictor predictor_;
  Particles particles_;
  AdvectionState present_, middle_, end_, whole_;
  double inner_moment_ = 0, outer_moment_ = 0;  // Of the present state.
  DeferredCorrection deferred_;
  LinearisationPoint linearised_at_;
  bool is_measured_ = false, is_motionless_ = false;
  Statistics statistics_;
};

// A bound on Σ μ |θ σ(x·Θ)|, the size of the terms that cancel in f. With both layers trained it uses 2 |θ|
// |Θ| ≤ θ² + |Θ|². That is far too loose if one layer is frozen and tiny, and the other huge.
double Characteristics::gross_function() const {
  return (problem_.flow.trains_both() ? inner_moment_ + outer_moment_
                                      : 2 * advector_->path_moment(present_)) *
         scales_.input;
}

// The rounding error of f, which no shorter step can reduce.
double Characteristics::function_rounding() const {
  return sum_rounding * gross_function();
}

// The scale against which errors in the residual are measured. Under the logistic loss r ≈ e^(−yf) at large
// margins, so δr/r ≈ δf, and the scale is the residual itself.
double Characteristics::residual_scale() const {
  return has_tail() ? std::max(root_mean_square(residual_step_.unreached().leave_out(present_.residual)),
                               least_residual)
                    : norm_.function_scale(statistics_.loss);
}

Convergence Characteristics::accuracy(double step) const {
  const double size = std::sqrt(inner_moment_ + outer_moment_);
  // The deferred correction cancels the iteration's error in the next step. If weight decay has damped that
  // error by then, the correction is itself an error, so the iteration must converge further.
  const double undamped = std::max(least_undamped, std::exp(-problem_.flow.weight_decay * step));
  // The iteration's error enters the step's error estimate, so it must not be much above the allowed one.
  const double share =
      undamped * std::min(iteration_share * tolerance_, iteration_per_step_error * allowed_error(step));
  // An error δf changes the speed by up to √ρ δf, and the speed must stay resolved.
  const double root_rate = std::sqrt(stiffest_rate());
  const double for_speed = iteration_share * std::max(statistics_.speed, least_speed_) / root_rate;
  const double scale = residual_scale();
  const double rounding = std::max(sum_rounding * scale, function_rounding() * (has_tail() ? scale : 1));
  // The iteration's noise floor. The map from r̄ to f jumps slightly when a particle comes within `on_plane`
  // of a plane, or its force falls under `force_rounding`.
  const double jumps =
      jump_margin * std::max(on_plane * gross_function() * (has_tail() ? scale : 1),
                             force_rounding * step * stiffest_rate() * root_mean_square(present_.residual));
  return {std::max(share * size, least_size), std::max(std::min(share * scale, for_speed), rounding),
          std::min(share * scale, jumps)};
}

// The halves' error over the allowed error. The whole step is advected once and not iterated; its
// quasi-Newton correction estimates what iterating would change.
double Characteristics::error_of_halves(const DeferredCorrection& carried, const Halves& halves,
                                        double size) {
  const auto& [first, second] = halves;
  if (!advector_->advect(present_, (first.applied + second.applied) / 2, size, whole_)) return HUGE_VAL;
  const Vector apart = residual_step_.unreached().without_rounding(whole_.residual - end_.residual);
  const Defect defect = residual_step_.defect(carried.residual, (first.mean + second.mean) / 2,
                                              second.deferred.residual + apart);
  // If large terms cancel in f, raise its scale until its rounding error is within the allowed error.
  const double resolved = function_rounding() / allowed_error(size);
  const double scale = std::max(residual_scale(), resolved * (has_tail() ? residual_scale() : 1));
  const double of_paths =
      advector_->error(norm_, end_, whole_, std::max(statistics_.loss, resolved * resolved / 2));
  const double particle_scale = std::sqrt(advector_->second_moment(end_) + least_size);
  const auto size_of = [&](const Vector& correction, const Vector& in_function) {
    const double of_mean = 2 * residual_step_.displacement(correction, size) / particle_scale;
    return std::max(std::hypot(of_paths, of_mean), root_mean_square(in_function) / scale);
  };
  // The next step damps errors in stiff modes, so these need only meet the tolerance. The rest, filtered by
  // (I + cZ)⁻², accumulates, and must meet allowed_error().
  const Vector in_function = apart - defect.function_error;
  const auto lasting = [&](const Vector& error) { return jacobian_.solve(jacobian_.solve(error)); };
  const double all = size_of(defect.correction, in_function) / tolerance_;
  const double kept = size_of(lasting(defect.correction), lasting(in_function)) / allowed_error(size);
  // Richardson: at order 2, halving the step quarters the error, so that of the halves is difference/3.
  return std::max(all, kept) / 3;
}

// The local error allowed in a step of this size. A second-order method's global error goes as the 2/3 power
// of its local errors, so these must fall faster than the tolerance. But weight decay damps the errors of
// steps longer than 1/κ before they accumulate, so such a step may use the whole tolerance.
double Characteristics::allowed_error(double size) const {
  const double adding_up =
      step_share * tolerance_ * std::pow(tolerance_ / calibrated_tolerance, share_exponent);
  const double damped_share = std::pow(-std::expm1(-problem_.flow.weight_decay * size), 2);
  return std::max({adding_up, damped_share * tolerance_, sum_rounding});
}

// Whether J has not risen, up to rounding and to the jump in f from projecting particles on their planes.
bool Characteristics::descends() const {
  const double before = objective(present_);
  const double size_of_f = std::max(scales_.target, gross_function());
  const double slack = sum_rounding * (std::abs(before) + size_of_f * std::sqrt(2 * std::abs(before))) +
                       std::pow(on_plane * size_of_f, 2);
  return objective(end_) <= before + slack;
}

// The Jacobian is recomputed once the extra iterations that it has caused would have paid for a new one. The
// number of landmarks is doubled if they missed stiff modes.
void Characteristics::review_jacobian(Index iterations, bool converged) {
  linearised_at_.wasted_iterations +=
      static_cast<double>(converged ? std::max<Index>(0, iterations - usual_iterations) : 2 * iterations);
  const bool is_outdated = linearised_at_.wasted_iterations > jacobian_.cost_in_advections();
  const double growth = kernel_moment() / linearised_at_.moment;
  // It is also recomputed if f has changed on a row by more than K allows, as when particles become active at
  // a row that had none. Z would hide the errors on that row. So would step doubling, if those particles are
  // active at no other row, since their forces then keep their directions.
  const bool misses_a_row = !jacobian_.accounts_for(present_.residual - linearised_at_.residual,
                                                    2 * std::sqrt(inner_moment_ + outer_moment_),
                                                    jump_margin * on_plane * gross_function());
  if (is_outdated && jacobian_.missed() > most_missed && linearised_at_.rank < jacobian_.highest_rank()) {
    refresh_jacobian(2 * linearised_at_.rank);
  } else if (statistics_.steps > linearised_at_.step &&
             (is_outdated || misses_a_row || growth > most_kernel_growth ||
              growth < 1 / most_kernel_growth)) {
    refresh_jacobian(linearised_at_.rank);
  }
}

// Whether the residual is down to rounding, without weight decay. Further steps would only move the particles
// at random.
bool Characteristics::has_fitted() const {
  return problem_.flow.weight_decay == 0 && !has_tail() &&
         root_mean_square(present_.residual) <= std::max(sum_rounding * scales_.target, function_rounding());
}

// Whether a step much longer than 1/ρ has moved no particle. All the forces are then rounding errors, which
// longer steps would only amplify.
bool Characteristics::was_motionless(double size) {
  if (seeks_rest_ || size * stiffest_rate() < long_step || size < least_share_of_time * statistics_.time)
    return false;
  const ParticleView before = fetched(present_), after = fetched(end_);
  bool has_moved = false;
  for (Index j = 0; j < before.count && !has_moved; ++j) {
    has_moved = (after.inner().row(j) - before.inner().row(j)).cwiseAbs().maxCoeff() >
                    no_move * inner_norm(before, j) ||
                std::abs(after.outer()[j] - before.outer()[j]) > no_move * std::abs(before.outer()[j]);
  }
  return !ranks_of(before).any(has_moved);
}

bool Characteristics::attempt(double limit) {
  if (is_motionless_ || has_fitted()) {
    const double end = std::min(limit, idle_growth * statistics_.time + 1 / scales_.rate());
    statistics_.accept(end - statistics_.time, end);
    statistics_.speed = 0;
    return true;
  }
  const Step step = step_size_.next(statistics_.time, limit);
  const double half = step.size / 2;
  if (!is_measured_)
    jacobian_.measure(view(linearised_at_.weights), linearised_at_.residual, linearised_at_.rank);
  is_measured_ = true;
  advector_->close_gaps(gross_function() > heavy_cancellation * scales_.target);
  if (!loss_function(problem_.flow.loss).is_quadratic) {
    const auto particles = [&] { return fetched(present_); };
    residual_step_.unreached() = {problem_, particles, present_.residual, gross_function()};
    jacobian_.set_step(half, residual_step_.unreached().leave_out(
                                 curvature_of(problem_.flow, *problem_.train, present_.residual, particles)));
  } else {
    jacobian_.set_step(half);
  }

  // The correction enters as impulse/h, which is huge in a very short step, so there it is dropped.
  const DeferredCorrection carried =
      step.size > statistics_.step / short_step_ratio ? deferred_ : nothing_deferred();
  const Convergence wanted = accuracy(step.size);
  Predictor predictor = predictor_;
  const auto take_half = [&](const AdvectionState& from, const DeferredCorrection& deferred,
                             AdvectionState& to) {
    auto result = residual_step_.take(from, deferred, predictor.guess(deferred.residual, half, jacobian_),
                                      half, wanted, to);
    if (result.converged) predictor.remember(half, deferred.residual, result.mean);
    return result;
  };
  Halves halves{take_half(present_, carried, middle_), {}};
  if (halves[0].converged) halves[1] = take_half(middle_, halves[0].deferred, end_);
  const bool converged = halves[1].converged;
  const Index iterations = halves[0].iterations + halves[1].iterations;
  const double error = converged ? error_of_halves(carried, halves, step.size) : HUGE_VAL;
  const bool accepted = error <= 1 && descends();

  const double factor = std::min(control.factor(error), iterations > slow_iterations ? 1.0 : control.most);
  step_size_.adjust(step, accepted ? factor : std::min(factor, most_after_rejection));
  statistics_.evaluations += iterations + (converged ? 1 : 0);
  statistics_.work += advection_work * static_cast<double>(iterations + 1);
  if (accepted) {
    is_motionless_ = was_motionless(step.size);
    statistics_.accept(step.size, step.end);
    statistics_.loss = end_.loss;
    statistics_.speed = std::sqrt(advector_->squared_distance(middle_, end_)) / half;
    std::swap(present_, end_);
    measure_present();
    predictor_ = std::move(predictor);
  }
  // If J rose although the error was small, the deferred correction may be the cause, so drop it.
  deferred_ = accepted ? halves[1].deferred : (error <= 1 ? nothing_deferred() : deferred_);
  review_jacobian(iterations, converged);
  return accepted;
}

}  // namespace

std::unique_ptr<Solver> make_characteristics(const Problem& problem, const SolverSettings& settings,
                                             const Particles& particles, const Statistics& from) {
  return std::make_unique<Characteristics>(problem, settings, particles, from);
}

}  // namespace rhoflow
