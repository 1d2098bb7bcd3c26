#include "activation/activation.hpp"

#include <algorithm>
#include <array>

#include "activation/known_tables.hpp"
#include "support/named.hpp"

namespace rhoflow {

// The default comes first.
constexpr std::array activation_functions{
    RHOFLOW_ROW(ActivationFunction, relu_activation),
    RHOFLOW_ROW(ActivationFunction, leaky_relu_activation),
    RHOFLOW_ROW(ActivationFunction, linear_activation),
    RHOFLOW_ROW(ActivationFunction, abs_activation),
    RHOFLOW_ROW(ActivationFunction, tanh_activation),
    RHOFLOW_ROW(ActivationFunction, erf_activation),
    RHOFLOW_ROW(ActivationFunction, sigmoid_activation),
    RHOFLOW_ROW(ActivationFunction, softplus_activation),
    RHOFLOW_ROW(ActivationFunction, gelu_activation),
    RHOFLOW_ROW(ActivationFunction, silu_activation),
    RHOFLOW_ROW(ActivationFunction, blob_activation),
    RHOFLOW_ROW(ActivationFunction, table_activation),
};

namespace {

int row_named(std::string_view name) {
  const auto* found = std::ranges::find(activation_functions, name, &ActivationFunction::name);
  if (found == activation_functions.end())
    found = std::ranges::find_if(activation_functions, &ActivationFunction::is_tabulated);
  return static_cast<int>(found - activation_functions.begin());
}

void apply(const Activation& activation, const Vector& spreads, dense::Out& values, dense::Out& slopes) {
  function_of(activation)
      .apply(HeightsOf<double>{.values = values.data(),
                               .slopes = slopes.data(),
                               .spreads = spreads.data(),
                               .rows = values.rows(),
                               .columns = values.cols(),
                               .value_stride = values.outerStride(),
                               .slope_stride = slopes.outerStride(),
                               .activation = activation});
}

Matrix bends_at(const Activation& activation, Matrix heights, const Vector& spreads) {
  Matrix values = heights, slopes(heights.rows(), heights.cols());
  dense::Out value_view = values, slope_view = slopes;
  apply(activation, spreads, value_view, slope_view);
  const auto bend = function_of(activation).second_derivative;
  for (Index j = 0; j < heights.rows(); ++j) {
    for (Index i = 0; i < heights.cols(); ++i)
      heights(j, i) = bend({heights(j, i), values(j, i), slopes(j, i), spreads[i], activation});
  }
  return heights;
}

}  // namespace

const ActivationFunction& function_of(const Activation& activation) {
  return *activation_functions.at(activation.row);
}

bool Activation::is_homogeneous() const {
  return function_of(*this).is_homogeneous;
}

bool Activation::has_kink() const {
  return table ? table->has_kink() : function_of(*this).has_kink && leak != 1;
}

const ActivationFunction& function_named(std::string_view name) {
  return *activation_functions.at(row_named(name));
}

Activation activation_named(std::string_view name, const ActivationKeys& keys) {
  const ActivationFunction& function = function_named(name);
  return {.row = row_named(name),
          .blob_width = function.has_width ? keys.blob_width : 0,
          .leak = function.has_leak ? keys.leak : function.leak,
          .table = function.is_tabulated ? table_named(name) : nullptr};
}

std::string_view name(const Activation& activation) {
  return activation.table ? activation.table->name() : function_of(activation).name;
}

std::vector<std::string_view> activation_names() {
  std::vector<std::string_view> names = names_in(activation_functions);
  std::erase(names, "");
  return names;
}

std::vector<double> kinks_of(const Activation& activation) {
  if (!activation.has_kink()) return {};
  return activation.table ? activation.table->breaks() : std::vector<double>{0};
}

Vector spreads_of(const Activation& activation, const dense::In& inputs) {
  Vector spreads = Vector::Zero(simd::padded(inputs.rows()));
  if (activation.blob_width > 0)
    spreads.head(inputs.rows()) = activation.blob_width * inputs.rowwise().norm();
  return spreads;
}

void activate(const Activation& activation, const dense::In& inner, const dense::In& inputs,
              dense::Out values, dense::Out slopes) {
  dense::row_products(inner, inputs, values);
  apply(activation, spreads_of(activation, inputs), values, slopes);
}

void activate_heights(const Activation& activation, dense::Out values, dense::Out slopes) {
  apply(activation, Vector(), values, slopes);
}

Matrix activations(const Activation& activation, const dense::In& inner, const dense::In& inputs) {
  Matrix values(inner.rows(), inputs.rows()), slopes(inner.rows(), inputs.rows());
  activate(activation, inner, inputs, values, slopes);
  return values;
}

Matrix second_derivatives(const Activation& activation, const dense::In& inner, const dense::In& inputs) {
  return bends_at(activation, dense::row_products(inner, inputs), spreads_of(activation, inputs));
}

Matrix second_derivatives_at(const Activation& activation, const Matrix& heights) {
  return bends_at(activation, heights, Vector::Zero(simd::padded(heights.cols())));
}

}  // namespace rhoflow
