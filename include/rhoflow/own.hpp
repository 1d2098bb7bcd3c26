#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// A Neuron or a MeanField: see rhoflow/extend.hpp.
class OwnModel;

/// Maps an m × size array of uniform numbers in (0, 1) to m particles. A limit hands it a quadrature.
using StartingLaw = std::function<Matrix(const Matrix& uniforms)>;

/// What an Observable gives: a number, or an array in row-major order.
struct Measurement {
  Measurement(double value) : values(Vector::Constant(1, value)) {}
  Measurement(Vector all) : values(std::move(all)), shape{values.size()} {}
  Measurement(Vector all, std::vector<Index> lengths) : values(std::move(all)), shape(std::move(lengths)) {}

  Vector values;
  std::vector<Index> shape;
};

/// Measures one frame, from a row for each particle and their masses. Its shape must not change.
using Observable = std::function<Measurement(MatrixView particles, VectorView mass)>;

/// The code that a caller adds to a run's keys. No file holds it. All of it may be called from several
/// threads at once, and must depend on its arguments alone.
struct Own {
  std::shared_ptr<const OwnModel> model{};  ///< In place of the built-in model of `network.kind`.
  StartingLaw start{};                      ///< In place of the model's usual start.
  /// Each is recorded as /observed/NAME, and in a limit as /limit/observed/NAME.
  std::map<std::string, Observable> observables{};
};

}  // namespace rhoflow
