#pragma once

#include "models/deep/engine.hpp"

namespace rhoflow::deep {

/// One matrix W among a network's weights. The network uses c W, and the flow is dW/dt = −η ∂L/∂W − κW.
struct WeightArray {
  Index offset = 0, rows = 0, columns = 0;
  double multiplier = 1;  ///< c
  double rate = 1;        ///< η
  Index part = 0;         ///< Which part of the kernel K it adds to.
  double adam_scale = 1;  ///< s: Adam acts on W/s.
  double pace =
      1;  ///< Its layer's rate among the `[flow]` keys, or 0 if it is frozen. It is in η, and multiplies κ.

  Index size() const { return rows * columns; }
  MatrixView in(const Vector& weights) const { return {weights.data() + offset, rows, columns}; }
  MatrixSpan in(double* weights) const { return {weights + offset, rows, columns}; }
};

/// A network's weights and, if derivatives along it are wanted, a direction in which they move.
struct Weights {
  /// In the host's engine, which is the only one that follows tangents.
  Weights(const Vector& values, const Vector* tangent = nullptr)
      : Weights(Engine::host(), values.data(), tangent == nullptr ? nullptr : tangent->data()) {}
  /// Brings them to the engine.
  Weights(const Engine& engine, const Vector& of_host)
      : placed(engine.place(of_host.data(), of_host.size())), engine(engine), values(placed.get()) {}
  /// They are there already.
  Weights(const Engine& engine, const double* values, const double* tangent = nullptr)
      : engine(engine), values(values), tangent(tangent) {}

  std::shared_ptr<const double> placed;
  const Engine& engine;
  const double* values;
  const double* tangent = nullptr;
};

}  // namespace rhoflow::deep
