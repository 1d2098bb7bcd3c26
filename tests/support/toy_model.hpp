#pragma once

#include "config/method.hpp"
#include "model/model.hpp"
#include "rhoflow/predict.hpp"
#include "rhoflow/verify.hpp"
#include "solvers/methods.hpp"
#include "solvers/system.hpp"
#include "support/checksum.hpp"

namespace rhoflow::testing {

/// f(x) = w·x on the rows (1, 0) and (0, 2), whose targets are 1. From 0, w₁ = 1 − e^(−t/2) and
/// w₂ = (1 − e^(−2t))/2. It shows that the driver and the store need nothing of a network.
class LinearFit : public Model, System {
 public:
  LinearFit() {
    const Matrix rows = Eigen::Vector2d(1, 2).asDiagonal();
    data_.train = Sample{rows, Vector::Ones(2), Eigen::Vector2d(0, 1)};
    data_.encoding = {.columns = {"a", "b"}, .target = "y", .shift = start_, .scale = Vector::Ones(2)};
  }
  static Vector exact(double time) {
    return Eigen::Vector2d(-std::expm1(-time / 2), -std::expm1(-2 * time) / 2);
  }

  const Data& data() const override { return data_; }
  const Traits& traits() const override { return traits_; }
  const StateLayout& layout() const override { return layout_; }
  const Vector& start() const override { return start_; }
  bool starts_as(const RunFile& /*file*/) const override { return true; }
  std::string outline() const override { return "a linear fit"; }
  std::vector<std::pair<std::string, Index>> sizes() const override { return {}; }
  Vector function(const Vector& weights, const Matrix& inputs) const override { return inputs * weights; }

  std::unique_ptr<Stepper> make_solver(const SolverSettings& settings, const Vector& weights,
                                       const Statistics& from) const override {
    return make_stepper(const_cast<LinearFit&>(*this), settings, weights, from);
  }
  Vector noise_pattern() const override { return Vector::Ones(2); }
  std::unique_ptr<Observation> records(const Config& /*config*/) const override {
    return std::make_unique<Records>();
  }
  Verification verify(const RunFile& /*file*/, const std::vector<std::string>& /*required*/) const override {
    return {};
  }

 private:
  struct Records : Observation {
    void declare(Layout& layout) const override {
      layout.reserve("/w", {"time", "component"}, "w");
      layout.reserve("/kernels/w", {"kernel_frame", "component"}, "w again");
      for (const char* path : {"/diagnostics/loss", "/diagnostics/speed", checksum_dataset})
        layout.reserve(path, {"time"}, "The checksum of w");
    }
    void record(double /*time*/, const Vector& weights, Sink* frame, Sink* kernel_frame) override {
      if (kernel_frame != nullptr) kernel_frame->put("/kernels/w", numbers_of(weights));
      if (frame == nullptr) return;
      frame->put("/w", numbers_of(weights));
      for (const char* path : {"/diagnostics/loss", "/diagnostics/speed", checksum_dataset})
        frame->put(path, fingerprint(weights));
    }
  };

  double velocity(const Vector& state, Vector& out) override {
    const Vector residual = data_.train->targets - data_.train->inputs * state;
    out = data_.train->inputs.transpose() * residual / 2;
    return residual.squaredNorm() / 4;
  }
  double length(const Vector& change) const override { return change.norm(); }
  double error_norm(const Vector& /*state*/, const Vector& error, double /*loss*/) const override {
    return error.norm();
  }
  TimeScales time_scales(const Vector& /*state*/) const override { return {}; }

  Data data_;
  Traits traits_{.scales = {}, .velocity_cost = 1};
  StateLayout layout_{.blocks = {{"/w", 2}}};
  Vector start_ = Vector::Zero(2);
};

}  // namespace rhoflow::testing
