#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "models/two_layer/kinks/straight.hpp"
#include "models/two_layer/kinks/walker_pool.hpp"
#include "solvers/two_layer/error_norm.hpp"

namespace rhoflow {

/// The particles as the characteristics solver holds them.
struct AdvectionState {
  struct OnDevice;

  Vector weights;
  Vector excess;  ///< Lengths::excess of each.
  Vector residual{};
  double loss = 0;
  Sides sides{};  ///< Empty without a StraightAdvector.
  std::shared_ptr<const OnDevice>
      on_device{};  ///< On a GPU it replaces `weights` and `excess` until fetch().
};

/// Advects the particles: moves each along its exact path in one frozen residual, independently of the
/// others. It also computes every sum over the weights that a step needs, so that they can stay on a GPU.
class Advector {
 public:
  Advector(const Problem& problem, const Planes& planes, WalkerPool& walker_pool);
  virtual ~Advector() = default;

  AdvectionState state_of(const Particles& particles) const;
  /// Recomputes the rest of a state from weights and excesses that were restored from a checkpoint.
  virtual void take_in(AdvectionState& state) const;
  /// Call before reading `weights` or `excess`.
  virtual void fetch(AdvectionState& /*state*/) const {}

  /// As Walker::close_gaps().
  void close_gaps(bool is_gradual) { is_gradual_ = is_gradual; }

  /// False if a path could not be followed, or the result is not finite.
  virtual bool advect(const AdvectionState& from, const Vector& mean_residual, double time,
                      AdvectionState& to);
  /// How many particles the last advect() moved without a Walker.
  Index straight_moves() const { return straight_ ? straight_->moved() : 0; }

  /// Σ μ |Θ|², Σ μ θ², their sum, and Σ μ |Θ| |θ|.
  virtual double inner_moment(const AdvectionState& state) const;
  virtual double outer_moment(const AdvectionState& state) const;
  double second_moment(const AdvectionState& state) const {
    return inner_moment(state) + outer_moment(state);
  }
  virtual double path_moment(const AdvectionState& state) const;
  /// As Flow::penalty().
  virtual double penalty(const AdvectionState& state) const;
  /// The norm of `other` − `state`, as an error in `state`.
  virtual double error(const ErrorNorm& norm, const AdvectionState& state, const AdvectionState& other,
                       double loss) const;
  /// Σ μ |w − w′|². It may overwrite the weights of `spoiled`.
  virtual double squared_distance(AdvectionState& spoiled, const AdvectionState& other) const;

 protected:
  /// The particles to move with a Walker, and the arrays for the results.
  struct Walkers {
    ParticleView particles;
    const double* excess;
    double *new_weights, *new_excess;
    const Index* places = nullptr;  ///< Their indices in the problem; null if they are all its particles.
  };
  /// False if a path could not be followed.
  bool walk_all(const Walkers& walkers, const FrozenResidual& residual, double time);

  virtual Vector function(AdvectionState& state) const;
  void set_misfit(const Vector& function, AdvectionState& state) const;
  /// Whether particles that meet no plane may be moved without a Walker.
  bool allows_straight_moves(double time) const;

  const Problem& problem_;
  const Planes& planes_;

 private:
  ParticleView view(const AdvectionState& state) const { return problem_.start.with(state.weights); }
  WalkerPool::Visitor walk(const Walkers& walkers, const FrozenResidual& residual, double time,
                           std::atomic<bool>& lost) const;
  bool move(const WalkerPool::Visit& visit, const Walkers& walkers, const FrozenResidual& residual,
            double time) const;

  WalkerPool& walker_pool_;
  bool is_gradual_ = false;
  std::optional<StraightAdvector> straight_;
};

}  // namespace rhoflow
