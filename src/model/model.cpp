#include "model/model.hpp"

#include <fmt/format.h>

#include <bit>
#include "data/encoding.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/predict.hpp"
#include "support/parameter.hpp"
#include "support/random.hpp"

namespace rhoflow {

Vector Model::noise_pattern() const {
  return start().unaryExpr([](double weight) {
    return 2 * Random(std::bit_cast<Index>(std::abs(weight)), Purpose::companion).uniform() - 1;
  });
}

Prediction Model::regress(const RunFile& file, double /*time*/, const Vector& /*weights*/,
                          const Matrix& /*inputs*/, const PredictOptions& options) const {
  throw InputError(fmt::format("{}: {} needs a run of two layers, and this is {}", file.path().string(),
                               parameter("method", options.method), outline()));
}

std::string describe(const Model& model) {
  const Data& data = model.data();
  if (!data.has_inputs()) return model.outline();
  return fmt::format(
      "{} of {}; dimension {} {}; {}",
      data.is_population() ? "the Gaussian population" : fmt::format("{} rows", data.train->size()),
      describe_columns(data.encoding), data.input_dim(), data.encoding.bias ? "with a bias" : "with no bias",
      model.outline());
}

}  // namespace rhoflow
