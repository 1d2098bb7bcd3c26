#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// f(x) = output_bias + Σ_j output_j σ(x·hidden_j + hidden_bias_j), with x and f in the user's units.
struct Layers {
  Matrix hidden;       ///< A row for each neuron.
  Vector hidden_bias;  ///< Empty if the network has none.
  Vector output;
  double output_bias = 0;
};

/// A run of two layers at one time: its particles, and the field that moves them. Directions Θ are in the
/// flow's units, as the particles are, and docs/model.md has the formulas. It no longer needs the file. It
/// keeps scratch space, so it serves one caller at a time. Bad arguments throw InputError.
class Instant {
 public:
  /// The run at `time`, by default its end. Between frames it integrates on from the frame before.
  explicit Instant(const RunFile& file, std::optional<double> time = {});

  /// The time, with its default filled in.
  double time() const;
  /// The particles at that time.
  const Particles& particles() const;
  /// A warning, if the run is not reliable at this time.
  const std::optional<std::string>& doubt() const;

  /// V at each row of `directions`.
  Vector target_potential(const Matrix& directions);
  /// U between each row of `a` and each row of `b`.
  Matrix interaction(const Matrix& a, const Matrix& b);
  /// Φ at each row of `directions`.
  Vector potential(const Matrix& directions);

  /// (dΘ/dt, dθ/dt) of the particles, with sliding gates. Any thermal noise is left out.
  Particles velocity();
  /// The velocity of massless particles with these weights. By default θ = |Θ|, as in ρ₊.
  Particles velocity(const Matrix& inner, const std::optional<Vector>& outer = {});

  /// The same f as two affine layers. If σ is homogeneous each layer takes √μ, which keeps the balance.
  Layers layers() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rhoflow
