#pragma once

#include <memory>

#include "solvers/stepper.hpp"
#include "solvers/system.hpp"

namespace rhoflow {

/// Forwards every call to an inner stepper. `Base` is Stepper or a class derived from it.
template <class Base, class Inner = Base>
class Forwarding : public Base {
 public:
  bool attempt(double limit) override { return inner_->attempt(limit); }
  const Vector& state() override { return inner_->state(); }
  const Statistics& statistics() const override { return inner_->statistics(); }
  bool has_dense_output() const override { return inner_->has_dense_output(); }
  Vector state_at(double time) override { return inner_->state_at(time); }
  double earliest_time() const override { return inner_->earliest_time(); }
  void serialise(Archive& archive) override { inner_->serialise(archive); }
  void shake(const Vector& pattern, double amount) override { inner_->shake(pattern, amount); }
  std::string_view present_method() const override { return inner_->present_method(); }

 protected:
  std::unique_ptr<Inner> inner_;
};

/// A general stepper that owns the system that it steps.
template <class Base>
class WithSystem : public Forwarding<Base, Stepper> {
 public:
  WithSystem(std::unique_ptr<AnySystem> system, std::unique_ptr<Stepper> stepper)
      : system_(std::move(system)) {
    this->inner_ = std::move(stepper);
  }
  ~WithSystem() override { this->inner_.reset(); }

 private:
  std::unique_ptr<AnySystem> system_;
};

}  // namespace rhoflow
