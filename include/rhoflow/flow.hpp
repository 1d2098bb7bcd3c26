#pragma once

#include <optional>

#include "rhoflow/config.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// Opaque: only the library makes one, from a name, a formula or an OwnLoss.
struct LossFunction;

/// The loss ℓ of one row, whose residual is r = −∂ℓ/∂f. The default is ½ (y − f)², and make_flow() gives the
/// others.
struct Loss {
  const LossFunction* function = nullptr;  ///< Null for the default. It lasts as long as the process.

  bool operator==(const Loss&) const = default;
};

/// dΘ/dt = a (θ ∇Φ(Θ) − κΘ) and dθ/dt = b (Φ(Θ) − κθ), for the layers that are trained: see docs/flows.md.
struct Flow {
  double weight_decay = 0;  ///< κ
  bool trains_inner = true;
  bool trains_outer = true;
  double inner_rate = 1;  ///< a; 1 for a frozen layer.
  double outer_rate = 1;  ///< b; 1 for a frozen layer.
  Loss loss{};
  Activation activation{};
  double temperature = 0;   ///< T of mean-field Langevin dynamics.
  double path_penalty = 0;  ///< The coefficient of the path norm in J.
  bool spherical = false;   ///< Θ moves only perpendicular to itself, so each |Θ| is constant.

  bool operator==(const Flow&) const = default;

  bool trains_both() const { return trains_inner && trains_outer; }
  /// a and b, or 0 for a frozen layer.
  double inner_pace() const { return trains_inner ? inner_rate : 0; }
  double outer_pace() const { return trains_outer ? outer_rate : 0; }
  /// The rate of the slower trained layer.
  double pace() const;
  /// The rate at which every trained weight decays, unless the layers differ in that.
  std::optional<double> common_decay() const;
  /// J − L: (κ/2) Σ μ (θ² + |Θ|²) over the trained layers, and the path penalty.
  double penalty(ParticleView particles) const;
  /// √(Σ μ (|dΘ/dt|²/a + (dθ/dt)²/b)), whose square is −dJ/dt.
  double speed(ParticleView velocity) const;
};

/// The flow that the `[flow]` keys describe.
Flow make_flow(const Config& config);
/// Sets the `[flow]` keys to those of `flow`.
void describe_flow(const Flow& flow, Config& config);

}  // namespace rhoflow
