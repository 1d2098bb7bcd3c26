#pragma once

#include <utility>

#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// A solver that works on an equivalent problem, in other variables and on the same clock.
class TransformedSolver : public Solver {
 public:
  bool attempt(double limit) override {
    const bool accepted = solver_->attempt(limit);
    is_lifted_ = is_lifted_ && !accepted;
    return accepted;
  }

  const Particles& particles() override {
    if (!is_lifted_) lift(solver_->particles(), lifted_);
    is_lifted_ = true;
    return lifted_;
  }

  const Statistics& statistics() const override { return solver_->statistics(); }

  bool has_dense_output() const override { return solver_->has_dense_output(); }
  double earliest_time() const override { return solver_->earliest_time(); }
  Vector state_at(double time) override {
    if (time >= statistics().time) return state();
    Particles reduced = reduced_.start, lifted = lifted_;
    reduced.weights() = solver_->state_at(time);
    lift(reduced, lifted);
    return std::move(lifted.weights());
  }

  void shake(const Vector& pattern, double amount) override {
    solver_->shake(pattern.head(reduced_.start.weights().size()), amount);
    is_lifted_ = false;
  }

  std::string_view present_method() const override { return solver_->present_method(); }

  void serialise(Archive& archive) override {
    solver_->serialise(archive);
    if (archive.restoring()) is_lifted_ = false;
  }

 protected:
  explicit TransformedSolver(Particles particles) : lifted_(std::move(particles)) {}

  /// Writes the weights in the original variables.
  virtual void lift(const Particles& reduced, Particles& lifted) const = 0;

  /// The derived constructor sets both.
  Problem reduced_;
  std::unique_ptr<Solver> solver_;

 private:
  Particles lifted_;
  bool is_lifted_ = true;
};

}  // namespace rhoflow
