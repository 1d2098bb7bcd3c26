#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/model.hpp"
#include "models/own/identity.hpp"
#include "solvers/system.hpp"

namespace rhoflow::own {

inline constexpr const char *weights_dataset = "/measure/weights", *mass_dataset = "/measure/mass";

/// What the runs of a caller's model share, whatever their particles.
struct Definition {
  Data data;
  Flow flow;
  Identity identity;
  std::optional<Calls> calls;  ///< Absent for a file that was opened without its model.
  std::string place{};         ///< That file.

  /// Those of the rows. Without rows, all is in the user's own units.
  Scales scales() const;
  bool has_kinks() const;
};

/// The flow of a caller's model from one start. A state is each particle's numbers in turn, and all the
/// masses are equal. It serves one caller at a time.
class Setup {
 public:
  /// The thermal noise of particle j is that of item `first_item` + j.
  Setup(std::shared_ptr<const Definition> definition, const Matrix& start, Index first_item);

  const Definition& definition() const { return *definition_; }
  const Data& data() const { return definition_->data; }
  const Flow& flow() const { return definition_->flow; }
  /// Throws InputError if the model is absent.
  const Calls& calls() const;

  Index count() const { return mass.size(); }
  Index size() const { return start.size() / count(); }
  MatrixView particles(const Vector& weights) const { return {weights.data(), count(), size()}; }
  /// √(Σ μ |w|²)
  double length(const Vector& change) const;
  double penalty(const Vector& weights) const;

  /// On all the rows, if there are any. The last is kept, since a frame asks for it again.
  const Pull& pull(const Vector& weights) const;
  Vector velocity(const Vector& weights) const {
    return pull(weights).gradient - flow().weight_decay * weights;
  }
  double objective(const Vector& weights) const { return pull(weights).loss + penalty(weights); }
  Vector function(const Vector& weights, const Matrix& inputs) const;
  Matrix kernel(const Vector& weights, const Matrix& a, const Matrix& b) const;

  /// Throws ModelFailure, which says where, unless a pull at these weights is finite.
  void require_finite(const Vector& weights, const Pull& pull) const;

  Vector start, mass;
  Index first_item;
  StateLayout layout;
  Traits traits;

 private:
  std::shared_ptr<const Definition> definition_;
  mutable Vector pulled_;  ///< The weights of `pull_`.
  mutable Pull pull_;
};

// The parts of its Model. The setup must outlive each.

/// With `may_overshoot`, a velocity that is not finite is left to the stepper, which shortens its step.
std::unique_ptr<System> make_system(const Setup& setup, const Training& training, bool may_overshoot);
std::unique_ptr<Observation> make_records(const Setup& setup, const Config& config);
/// By differences of the velocity. Null across kinks.
std::unique_ptr<HessianOperator> make_hessian(const Setup& setup, Vector weights);
Verification verify(const RunFile& file, const Setup& setup, const Model& model,
                    const std::vector<std::string>& required);

}  // namespace rhoflow::own
