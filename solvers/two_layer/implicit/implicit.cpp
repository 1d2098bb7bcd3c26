#include "solvers/two_layer/implicit/implicit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "models/two_layer/field/sphere.hpp"
#include "models/two_layer/measure/size.hpp"
#include "solvers/step_size.hpp"
#include "solvers/two_layer/error_norm.hpp"
#include "solvers/two_layer/forecast.hpp"
#include "solvers/two_layer/implicit/stage.hpp"
#include "solvers/two_layer/particle_system.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

// The method is stiffly accurate: its last stage is the result. It has no explicit first stage.
constexpr std::size_t stages = 5;
constexpr double diagonal = 0.25;
using Row = std::array<double, stages>;
constexpr std::array<Row, stages> tableau{{{diagonal},
                                           {1.0 / 2, diagonal},
                                           {17.0 / 50, -1.0 / 25, diagonal},
                                           {371.0 / 1360, -137.0 / 2720, 15.0 / 544, diagonal},
                                           {25.0 / 24, -49.0 / 48, 125.0 / 16, -85.0 / 12, diagonal}}};
constexpr Row third_order{59.0 / 48, -17.0 / 96, 225.0 / 32, -85.0 / 12, 0};

constexpr StepControl control{.order = 4, .safety = 0.85, .least = 0.3, .most = 10};
// Newton iterations in a stage. Past the first number a shorter step is cheaper. The second is for forecasts,
// and a step that needs twice as many may not grow.
constexpr Index most_iterations = 10, usual_iterations = 3;
// Newton's method solves each stage to this fraction of the tolerance, because the result multiplies a
// stage's error by up to 31.
constexpr double stage_share_of_tolerance = 0.01;

double iteration_work(const Problem& problem) {
  return 1 + NewtonMatrix::solving_cost(problem) / velocity_cost(problem);
}

double factoring_work(const Problem& problem) {
  return NewtonMatrix::factoring_cost(problem) / velocity_cost(problem);
}

Problem on_one_rank(Problem problem) {
  problem.start = joined(problem.start);
  problem.test.reset();
  return problem;
}

class Implicit : public Solver {
 public:
  Implicit(const Problem& problem, const SolverSettings& settings, const Particles& particles,
           const Statistics& from)
      : problem_(on_one_rank(problem)),
        scales_(problem_.scales()),
        tolerance_(settings.tolerance),
        own_(particles),
        whole_(joined(particles)),
        equation_(problem_),
        norm_(problem_),
        step_size_(time_scales_of(problem_, whole_), from),
        residual_(equation_.stage_at(whole_.weights()).residual),
        statistics_(from) {
    statistics_.loss = equation_.velocity(whole_.weights(), slope_);
    statistics_.speed = problem_.flow.speed(whole_.with(slope_));
    // `slope_` predicts the first stage. The velocity may be dominated by stiff modes, which is a worse guess
    // than 0 for a long step.
    slope_.setZero();
  }

  bool attempt(double limit) override;

  const Particles& particles() override {
    const Index first = own_.shard().first;
    own_.inner() = whole_.inner().middleRows(first, own_.count());
    own_.outer() = whole_.outer().segment(first, own_.count());
    return own_;
  }

  const Statistics& statistics() const override { return statistics_; }

  void shake(const Vector& pattern, double amount) override {
    Particles changes = own_;
    changes.weights() = amount * pattern;
    whole_.weights() += joined(changes).weights().cwiseProduct(whole_.weights());
  }

  void serialise(Archive& archive) override {
    statistics_.serialise(archive);
    step_size_.serialise(archive);
    archive("weights", whole_.weights());
    archive("residual", residual_);
    archive("slope", slope_);
  }

 private:
  struct Trial {
    Stage stage;
    Vector slope;
    Index iterations = 0;
  };

  double allowed_error(double size) const;
  double try_step(double size, Trial& trial);
  bool converge(const NewtonMatrix& matrix, const Vector& base, double size, Trial& trial);

  Problem problem_;
  Scales scales_;
  double tolerance_;
  Particles own_, whole_;
  StageEquation equation_;
  ErrorNorm norm_;
  StepSize step_size_;
  Vector residual_, slope_;
  Statistics statistics_;
};

// The tolerance, or more if rounding makes that unattainable: along directions without a restoring force, the
// velocity's rounding error accumulates in proportion to the step.
double Implicit::allowed_error(double size) const {
  constexpr double rounding = 100 * std::numeric_limits<double>::epsilon(), loosest = 0.1;
  const double force = problem_.train ? residual_.norm() / std::sqrt(residual_.size()) : scales_.target;
  const double drift = rounding * force * scales_.input * scales_.pace * size;
  return std::max({tolerance_, std::min(drift, loosest), rounding / stage_share_of_tolerance});
}

bool Implicit::converge(const NewtonMatrix& matrix, const Vector& base, double size, Trial& trial) {
  const double wanted = stage_share_of_tolerance * allowed_error(size);
  double before = HUGE_VAL;
  for (Index iteration = 0; iteration < most_iterations; ++iteration) {
    const Vector change = equation_.improve(matrix, base, diagonal * size, trial.stage);
    ++trial.iterations;
    const double length = norm_(whole_, change, statistics_.loss), rate = length / before;
    if (!std::isfinite(length)) return false;
    // Estimate the remaining error from the contraction rate. Never stop at the first iteration, whose change
    // in the weights can be small while the residual is still far off.
    if (iteration > 0 && length * std::min(1.0, 2 * rate) <= wanted) return true;
    if (iteration > 1 && rate > 0.9) return false;
    before = std::max(length, 1e-300);
  }
  return false;
}

// The estimated error over what is allowed; infinite if the stages could not be solved.
double Implicit::try_step(double size, Trial& trial) {
  const double a = diagonal * size;
  const NewtonMatrix matrix(problem_, whole_, residual_, a);
  // I + aH is indefinite if a mode grows faster than 1/a. The method would damp that mode, and hold the run
  // on a saddle, so reject the step.
  if (!matrix.is_positive_definite()) return HUGE_VAL;

  std::array<Vector, stages> slopes;
  Vector estimate = Vector::Zero(slope_.size());
  for (std::size_t i = 0; i < stages; ++i) {
    Vector base = whole_.weights();
    for (std::size_t k = 0; k < i; ++k) base += size * tableau[i][k] * slopes[k];
    trial.stage.weights = base + a * trial.slope;
    if (!converge(matrix, base, size, trial)) return HUGE_VAL;
    slopes[i] = trial.slope = (trial.stage.weights - base) / a;
    estimate += size * (tableau.back()[i] - third_order[i]) * slopes[i];
  }
  // The embedded formula does not damp stiff modes and overstates their error, so the estimate is filtered by
  // (I + aH)⁻¹, as Shampine proposed.
  return norm_(whole_, matrix.solve(estimate), statistics_.loss) / allowed_error(size);
}

bool Implicit::attempt(double limit) {
  const Step step = step_size_.next(statistics_.time, limit);
  Trial trial;
  trial.stage.residual = residual_;
  trial.slope = slope_;
  const double error = try_step(step.size, trial);
  const bool accepted = error <= 1;
  if (accepted && problem_.flow.spherical)
    trial.stage.weights = retracted(problem_.start, trial.stage.weights);
  Vector velocity;
  const double loss = accepted ? equation_.velocity(trial.stage.weights, velocity) : 0;

  // Nothing below can be cancelled, so all the ranks take the step or none does.
  ranks_of(own_).meet();
  const bool was_hard = trial.iterations > 2 * usual_iterations * static_cast<Index>(stages);
  step_size_.adjust(step, std::min(control.factor(error), was_hard ? 1.0 : control.most));
  statistics_.evaluations += trial.iterations + (accepted ? 1 : 0);
  statistics_.work +=
      factoring_work(problem_) + static_cast<double>(trial.iterations) * iteration_work(problem_);
  if (!accepted) return false;
  whole_.weights().swap(trial.stage.weights);
  residual_.swap(trial.stage.residual);
  slope_.swap(trial.slope);
  statistics_.accept(step.size, step.end);
  statistics_.loss = loss;
  statistics_.speed = problem_.flow.speed(whole_.with(velocity));
  return true;
}

}  // namespace

bool implicit_is_affordable(const Problem& problem) {
  return NewtonMatrix::bytes(problem) < 1.3e9 && NewtonMatrix::factoring_cost(problem) < 1.5e11;
}

double implicit_step_work(const Problem& problem) {
  return factoring_work(problem) + static_cast<double>(stages * usual_iterations) * iteration_work(problem);
}

std::unique_ptr<Solver> make_implicit(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles, const Statistics& from) {
  require_memory(NewtonMatrix::bytes(problem), R"(solver.method = "implicit")", R"(use "auto")");
  return std::make_unique<Implicit>(problem, settings, particles, from);
}

}  // namespace rhoflow
