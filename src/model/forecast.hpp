#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>

namespace rhoflow {

/// What a model knows of how its flow is best solved. It states facts, and policy.hpp decides. Work is in
/// evaluations of the velocity.
struct Forecast {
  /// The work of a whole run by the general methods; may be null.
  std::function<double(double tolerance, double until)> explicit_work{};
  /// The work of `characteristics`, if the model has it.
  std::function<double(double tolerance)> exact_work{};
  bool has_exact_paths = false;  ///< Whether `characteristics` serves this flow.
  bool kinks_move = true;        ///< False if the inner layer is frozen, so that no row crosses a kink.
  bool has_closed_form = false;  ///< Whether `exponential` serves this flow, and is cheap.

  /// Whether the velocity can be computed in single precision.
  bool has_single_precision = false;
  double fastest_rate = 0;  ///< A bound on the spectral radius of the velocity's Jacobian at the start.
  double cancellation = 1;  ///< How many times larger than the target the terms of f are.
};

/// Whether products of a few numbers of these sizes stay far from the ends of single precision's range.
inline bool fits_single_precision(std::initializer_list<double> sizes) {
  return std::ranges::all_of(sizes, [](double size) { return size > 1e-8 && size < 1e8; });
}

}  // namespace rhoflow
