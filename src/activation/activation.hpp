#pragma once

#include <string_view>
#include <vector>

#include "activation/function.hpp"
#include "rhoflow/activation.hpp"
#include "support/dense.hpp"

namespace rhoflow {

const ActivationFunction& function_of(const Activation& activation);
/// The same from its text in a run file, without tabulating anything.
const ActivationFunction& function_named(std::string_view name);

/// `flow.blob_width` and `flow.leak`, which count only for an activation that has them.
struct ActivationKeys {
  double blob_width = 0, leak = 0;
};

/// By its text in a run file: one of activation_names(), or else as table_named() takes it.
Activation activation_named(std::string_view name, const ActivationKeys& keys);
std::string_view name(const Activation& activation);
std::vector<std::string_view> activation_names();

/// The heights at which σ′ may jump.
std::vector<double> kinks_of(const Activation& activation);

/// Heights::spreads for these inputs.
Vector spreads_of(const Activation& activation, const dense::In& inputs);

/// Writes σ(x·Θ) and σ′(x·Θ), with a row for each Θ of `inner` and a column for each x of `inputs`.
void activate(const Activation& activation, const dense::In& inner, const dense::In& inputs,
              dense::Out values, dense::Out slopes);

/// Turns each height z in `values` into σ(z), and writes σ′(z). For an activation that has no width.
void activate_heights(const Activation& activation, dense::Out values, dense::Out slopes);

/// The values alone.
Matrix activations(const Activation& activation, const dense::In& inner, const dense::In& inputs);

/// σ″, laid out as the values are. A kink does not count, so it is 0 for ReLU.
Matrix second_derivatives(const Activation& activation, const dense::In& inner, const dense::In& inputs);

/// The same at each height, for an activation that has no width.
Matrix second_derivatives_at(const Activation& activation, const Matrix& heights);

}  // namespace rhoflow
