#pragma once

#include <memory>

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// A probe is flagged once its μ |θ| |Θ| is this many times the largest among the run's particles. Its mass
/// is smaller, so it has then grown far more than any of them. A lower factor finds milder misses, and starts
/// more needless reruns.
inline constexpr double outweighing = 4;

/// |θ| |Θ| of each particle.
Vector path_weights(const Particles& particles);

/// Massless particles that move in a run's residual. From a small start, or over a long run, a set of
/// directions too narrow to contain any of the run's particles can grow until it dominates f. A much denser
/// set of probes finds such directions.
///
/// Their paths need only be rough, since they just select candidates. A second run that includes the
/// candidates measures their effect.
class Probes {
 public:
  enum class Mode {
    /// The probes do not move, and all grow at a bound on any particle's rate. Only for a sample.
    bound,
    rough,
    fine,  ///< As `rough`, with much shorter intervals.
  };

  /// Gathers the run's steps into intervals, and moves the probes once in each. A probe is a unit direction
  /// with θ = ±1.
  class Interval {
   public:
    virtual ~Interval() = default;
    /// Adds a step that ends at `particles`, and says whether the interval is now complete.
    virtual bool extend(const Particles& particles, double step) = 0;
    /// Moves the probes over the interval, adds to `growth` each one's change in log |θ| |Θ|, and begins the
    /// next interval.
    virtual void take(const Particles& particles, Particles& probes, Vector& growth) = 0;
  };

  /// `start` is a denser quadrature of the problem's own start. The problem must outlive this.
  Probes(const Problem& problem, Particles start, Mode mode);

  /// After each step of the run.
  void follow(const Particles& particles, double step);
  /// After the last.
  void finish(const Particles& particles);

  /// The starts of the probes that, at their quadrature mass, would have far outweighed every particle of the
  /// run. If there are too many, only the heaviest.
  Particles runaways() const;
  /// Whether those have more mass than two of the run's particles. The run then has particles among them
  /// which did not grow so, which shows that the probes' paths were too rough.
  bool has_too_many_runaways() const;

 private:
  double least_runaway() const;
  Index most_runaways() const { return 2 * start_.count() / problem_.start.count(); }

  const Problem& problem_;
  Particles start_, directions_;
  std::unique_ptr<Interval> interval_;
  Vector weights_, peaks_;  ///< Each probe's log μ |θ| |Θ|, and its maximum so far.
  bool is_behind_ = false;  ///< Whether there are steps that the probes have not yet followed.
  double heaviest_ = 0;     ///< The largest μ |θ| |Θ| so far among the run's particles.
};

std::unique_ptr<Probes::Interval> make_interval(const Problem& problem, Probes::Mode mode);

}  // namespace rhoflow
