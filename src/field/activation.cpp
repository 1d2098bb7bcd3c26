#include "field/activation.hpp"

#include <algorithm>
#include <array>

#include "field/simd/activation_kernels.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

// In the order of Activation::Kind.
constexpr std::array<std::string_view, 5> names{"relu", "tanh", "erf", "softplus", "blob"};

}  // namespace

Activation activation_named(std::string_view name, double blob_width) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError("no activation is named " + quote(name));
  const auto kind = static_cast<Activation::Kind>(found - names.begin());
  return {kind, kind == Activation::Kind::blob ? blob_width : 0};
}

std::string_view name(const Activation& activation) {
  return names[static_cast<std::size_t>(activation.kind)];
}

void activate(const Activation& activation, const dense::In& inner, const dense::In& inputs,
              dense::Out values, dense::Out slopes) {
  dense::row_products(inner, inputs, values);
  Vector spreads = Vector::Zero(simd::padded(inputs.rows()));
  if (activation.blob_width > 0)
    spreads.head(inputs.rows()) = activation.blob_width * inputs.rowwise().norm();
  simd::activate(activation.kind, {.values = values.data(),
                                   .slopes = slopes.data(),
                                   .spreads = spreads.data(),
                                   .rows = values.rows(),
                                   .columns = values.cols(),
                                   .value_stride = values.outerStride(),
                                   .slope_stride = slopes.outerStride()});
}

Matrix activations(const Activation& activation, const dense::In& inner, const dense::In& inputs) {
  Matrix values(inner.rows(), inputs.rows()), slopes(inner.rows(), inputs.rows());
  activate(activation, inner, inputs, values, slopes);
  return values;
}

}  // namespace rhoflow
