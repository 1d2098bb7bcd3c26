// Step control: two half steps are kept, and one sweep over the whole step measures their error.
#include "solvers/two_layer/characteristics/characteristics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "loss/loss.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/step_size.hpp"
#include "solvers/two_layer/characteristics/device_sweep.hpp"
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
  double moment = 0;         ///< The kernel's, of `weights`.
  double wasted_sweeps = 0;  ///< Since then, beyond what a fresh one should need.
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
        survey_(planes_),
        sweeper_(make_sweeper(problem, planes_, survey_)),
        jacobian_(problem, planes_, survey_),
        residual_step_(*sweeper_, jacobian_),
        norm_(problem),
        step_size_(time_scales_of(problem, particles), from),
        particles_(particles),
        present_(sweeper_->state_of(particles)),
        statistics_(from) {
    statistics_.loss = present_.loss;
    statistics_.speed = 0;
    deferred_ = nothing_deferred();
    measure_present();
    refresh_jacobian(first_rank);
  }

  bool attempt(double limit) override;

  const Particles& particles() override {
    sweeper_->fetch(present_);
    particles_.weights() = present_.weights;
    return particles_;
  }

  const Statistics& statistics() const override { return statistics_; }

  void serialise(Archive& archive) override {
    statistics_.serialise(archive);
    step_size_.serialise(archive);
    predictor_.serialise(archive);
    sweeper_->fetch(present_);
    archive.of_state("weights", present_.weights);
    archive.of_state("excess", present_.excess);
    archive("residual", present_.residual);
    archive("deferred_impulse", deferred_.impulse);
    archive("deferred_residual", deferred_.residual);
    archive.of_state("linearised_weights", linearised_at_.weights);
    archive("linearised_residual", linearised_at_.residual);
    archive("linearised_rank", linearised_at_.rank);
    archive("linearised_step", linearised_at_.step);
    archive("wasted_sweeps", linearised_at_.wasted_sweeps);
    archive("is_motionless", is_motionless_);
    if (!archive.restoring()) return;
    present_.loss = statistics_.loss;
    sweeper_->take_in(present_);
    measure_present();
    linearised_at_.moment = jacobian_.kernel_moment(view(linearised_at_.weights));
    is_measured_ = false;
  }

 private:
  ParticleView view(const Vector& weights) const { return problem_.start.with(weights); }
  ParticleView fetched(SweepState& state) const {
    sweeper_->fetch(state);
    return view(state.weights);
  }
  double objective(const SweepState& state) const { return state.loss + sweeper_->penalty(state); }
  void measure_present() {
    inner_moment_ = sweeper_->inner_moment(present_);
    outer_moment_ = sweeper_->outer_moment(present_);
  }
  double kernel_moment() const {
    return (problem_.flow.trains_outer ? inner_moment_ : 0) +
           (problem_.flow.trains_inner ? outer_moment_ : 0);
  }

  void refresh_jacobian(Index rank) {
    // From here the full matrix is no dearer, being symmetric and simpler to factor.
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
  double error_of_halves(const DeferredCorrection& owed, const Halves& halves, double size);
  double allowed_error(double size) const;
  bool descends() const;
  bool has_fitted() const;
  bool was_motionless(double size);
  double stiffest_rate() const { return kernel_moment() * scales_.input * scales_.input; }
  void review_jacobian(Index sweeps, bool converged);

  const Problem& problem_;
  Scales scales_;
  double tolerance_, least_speed_;
  bool seeks_rest_;
  Planes planes_;
  Survey survey_;
  std::unique_ptr<Sweeper> sweeper_;
  ApproximateJacobian jacobian_;
  ResidualStep residual_step_;
  ErrorNorm norm_;
  StepSize step_size_;
  Predictor predictor_;
  Particles particles_;
  SweepState present_, middle_, end_, whole_;
  double inner_moment_ = 0, outer_moment_ = 0;  // Of the present state.
  DeferredCorrection deferred_;
  LinearisationPoint linearised_at_;
  bool is_measured_ = false, is_motionless_ = false;
  Statistics statistics_;
};

// A bound on the terms that cancel in f. Beside a tiny frozen layer the other grows huge, and its square
// would be no guide.
double Characteristics::gross_function() const {
  return (problem_.flow.trains_both() ? inner_moment_ + outer_moment_ : 2 * sweeper_->path_moment(present_)) *
         scales_.input;
}

// No step, however short, makes an error in f smaller than this.
double Characteristics::function_rounding() const {
  return sum_rounding * gross_function();
}

// At large margins the logistic residual is tiny, and a share of it is an error of that size in f.
double Characteristics::residual_scale() const {
  return has_tail() ? std::max(root_mean_square(residual_step_.unreached().leave_out(present_.residual)),
                               least_residual)
                    : norm_.function_scale(statistics_.loss);
}

Convergence Characteristics::accuracy(double step) const {
  const double size = std::sqrt(inner_moment_ + outer_moment_);
  // Where weight decay forgets an error, paying it back is a second one, which can tip a particle off course.
  const double remembered = std::max(least_remembered, std::exp(-problem_.flow.weight_decay * step));
  // Much more than a step's allowed error would show in its estimate, and hold the steps back.
  const double share =
      remembered * std::min(iteration_share * tolerance_, iteration_per_step_error * allowed_error(step));
  // An error in f shows in the speed through the stiffest mode.
  const double root_rate = std::sqrt(stiffest_rate());
  const double for_speed = iteration_share * std::max(statistics_.speed, least_speed_) / root_rate;
  const double scale = residual_scale();
  const double rounding = std::max(sum_rounding * scale, function_rounding() * (has_tail() ? scale : 1));
  // No iteration can settle a particle that hovers at a plane, nor one whose force is about to count as 0.
  const double jumps =
      jump_margin * std::max(on_plane * gross_function() * (has_tail() ? scale : 1),
                             force_rounding * step * stiffest_rate() * root_mean_square(present_.residual));
  return {std::max(share * size, least_size), std::max(std::min(share * scale, for_speed), rounding),
          std::min(share * scale, jumps)};
}

// As a multiple of what is allowed. The whole step is not iterated: its defect says how far that would move
// it.
double Characteristics::error_of_halves(const DeferredCorrection& owed, const Halves& halves, double size) {
  const auto& [first, second] = halves;
  if (!sweeper_->sweep(present_, (first.swept + second.swept) / 2, size, whole_)) return HUGE_VAL;
  const Vector apart = residual_step_.unreached().without_rounding(whole_.residual - end_.residual);
  const Defect defect =
      residual_step_.defect(owed.residual, (first.mean + second.mean) / 2, second.deferred.residual + apart);
  // Where large particles cancel, f is measured on the least scale at which its rounding is an allowed error.
  const double resolved = function_rounding() / allowed_error(size);
  const double scale = std::max(residual_scale(), resolved * (has_tail() ? residual_scale() : 1));
  const double of_paths =
      sweeper_->error(norm_, end_, whole_, std::max(statistics_.loss, resolved * resolved / 2));
  const double particle_scale = std::sqrt(sweeper_->second_moment(end_) + least_size);
  const auto size_of = [&](const Vector& correction, const Vector& in_function) {
    const double of_mean = 2 * residual_step_.displacement(correction, size) / particle_scale;
    return std::max(std::hypot(of_paths, of_mean), root_mean_square(in_function) / scale);
  };
  // Errors in stiff modes are gone a step later, so only the rest can add up.
  const Vector in_function = apart - defect.function_error;
  const auto lasting = [&](const Vector& error) { return jacobian_.solve(jacobian_.solve(error)); };
  const double all = size_of(defect.correction, in_function) / tolerance_;
  const double kept = size_of(lasting(defect.correction), lasting(in_function)) / allowed_error(size);
  // Halving the step quarters the error, so the halves' own is a third of the difference.
  return std::max(all, kept) / 3;
}

// A second-order method's global error goes as the 2/3 power of its steps' errors, so these must fall faster
// than the tolerance for the result to keep up with it. But weight decay wipes out the errors of steps longer
// than 1/κ, which therefore do not add up.
double Characteristics::allowed_error(double size) const {
  const double adding_up =
      step_share * tolerance_ * std::pow(tolerance_ / calibrated_tolerance, share_exponent);
  const double forgotten = std::pow(-std::expm1(-problem_.flow.weight_decay * size), 2);
  return std::max({adding_up, forgotten * tolerance_, sum_rounding});
}

// Up to rounding, and to the jump of a particle that is put exactly on the plane that it lies on.
bool Characteristics::descends() const {
  const double before = objective(present_);
  const double size_of_f = std::max(scales_.target, gross_function());
  const double slack = sum_rounding * (std::abs(before) + size_of_f * std::sqrt(2 * std::abs(before))) +
                       std::pow(on_plane * size_of_f, 2);
  return objective(end_) <= before + slack;
}

// A new Jacobian is measured once the old one has wasted as many sweeps as that would cost. It has more
// landmarks if the old one missed stiff modes.
void Characteristics::review_jacobian(Index sweeps, bool converged) {
  linearised_at_.wasted_sweeps +=
      static_cast<double>(converged ? std::max<Index>(0, sweeps - usual_sweeps) : 2 * sweeps);
  const bool is_spent = linearised_at_.wasted_sweeps > jacobian_.cost_in_sweeps();
  const double growth = kernel_moment() / linearised_at_.moment;
  // Z hides the errors on a row that no particle had reached when it was measured. So does step doubling, if
  // the particles that are there now see that row alone, since their forces then keep their directions.
  const bool misses_a_row = !jacobian_.accounts_for(present_.residual - linearised_at_.residual,
                                                    2 * std::sqrt(inner_moment_ + outer_moment_),
                                                    jump_margin * on_plane * gross_function());
  if (is_spent && jacobian_.missed() > most_missed && linearised_at_.rank < jacobian_.highest_rank()) {
    refresh_jacobian(2 * linearised_at_.rank);
  } else if (statistics_.steps > linearised_at_.step &&
             (is_spent || misses_a_row || growth > most_kernel_growth || growth < 1 / most_kernel_growth)) {
    refresh_jacobian(linearised_at_.rank);
  }
}

// Without weight decay only the residual moves the particles, and one that is mere rounding moves them at
// random.
bool Characteristics::has_fitted() const {
  return problem_.flow.weight_decay == 0 && !has_tail() &&
         root_mean_square(present_.residual) <= std::max(sum_rounding * scales_.target, function_rounding());
}

// Whether a step that was long for the stiffest mode has left every particle where it was. All the forces are
// then rounding, and a longer step would only multiply that.
bool Characteristics::was_motionless(double size) {
  if (seeks_rest_ || size * stiffest_rate() < long_step || size < telling_share * statistics_.time)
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
  sweeper_->close_gaps(gross_function() > heavy_cancellation * scales_.target);
  if (!loss_function(problem_.flow.loss).is_quadratic) {
    const auto particles = [&] { return fetched(present_); };
    residual_step_.unreached() = {problem_, particles, present_.residual, gross_function()};
    jacobian_.set_step(half, residual_step_.unreached().leave_out(
                                 curvature_of(problem_.flow, *problem_.train, present_.residual, particles)));
  } else {
    jacobian_.set_step(half);
  }

  // A sliver of a step could take up the correction only with a violent residual, so there it is dropped.
  const DeferredCorrection owed =
      step.size > statistics_.step / sliver_ratio ? deferred_ : nothing_deferred();
  const Convergence wanted = accuracy(step.size);
  Predictor predictor = predictor_;
  const auto take_half = [&](const SweepState& from, const DeferredCorrection& deferred, SweepState& to) {
    auto result = residual_step_.take(from, deferred, predictor.guess(deferred.residual, half, jacobian_),
                                      half, wanted, to);
    if (result.converged) predictor.remember(half, deferred.residual, result.mean);
    return result;
  };
  Halves halves{take_half(present_, owed, middle_), {}};
  if (halves[0].converged) halves[1] = take_half(middle_, halves[0].deferred, end_);
  const bool converged = halves[1].converged;
  const Index sweeps = halves[0].sweeps + halves[1].sweeps;
  const double error = converged ? error_of_halves(owed, halves, step.size) : HUGE_VAL;
  const bool accepted = error <= 1 && descends();

  const double factor = std::min(control.factor(error), sweeps > laboured_sweeps ? 1.0 : control.most);
  step_size_.adjust(step, accepted ? factor : std::min(factor, most_after_rejection));
  statistics_.evaluations += sweeps + (converged ? 1 : 0);
  statistics_.work += sweep_work * static_cast<double>(sweeps + 1);
  if (accepted) {
    is_motionless_ = was_motionless(step.size);
    statistics_.accept(step.size, step.end);
    statistics_.loss = end_.loss;
    statistics_.speed = std::sqrt(sweeper_->squared_distance(middle_, end_)) / half;
    std::swap(present_, end_);
    measure_present();
    predictor_ = std::move(predictor);
  }
  // A correction that has been refused once may be the cause.
  deferred_ = accepted ? halves[1].deferred : (error <= 1 ? nothing_deferred() : deferred_);
  review_jacobian(sweeps, converged);
  return accepted;
}

}  // namespace

std::unique_ptr<Solver> make_characteristics(const Problem& problem, const SolverSettings& settings,
                                             const Particles& particles, const Statistics& from) {
  return std::make_unique<Characteristics>(problem, settings, particles, from);
}

}  // namespace rhoflow
