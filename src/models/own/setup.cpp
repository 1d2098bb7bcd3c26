#include "models/own/setup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "data/scales.hpp"
#include "loss/loss.hpp"
#include "support/parallel.hpp"

namespace rhoflow::own {

Scales Definition::scales() const {
  return data.train ? scales_of(*data.train) : Scales();
}

bool Definition::has_kinks() const {
  return identity.has_kinks || loss_function(flow.loss).has_kink;
}

Setup::Setup(std::shared_ptr<const Definition> definition, const Matrix& start, Index first_item)
    : start(VectorView(start.data(), start.size())),
      mass(Vector::Constant(start.rows(), 1 / product(start.rows()))),
      first_item(first_item),
      layout{.blocks = {{weights_dataset, start.rows(), start.cols()}}, .particles = start.rows()},
      definition_(std::move(definition)) {
  // In multiplications: a call into Python, and a pair with a transcendental function.
  constexpr double of_call = 3e6, of_pair = 300;
  const double pairs = product(count(), data().train ? data().train->size() : count());
  traits = {.scales = definition_->scales(),
            .has_kinks = definition_->has_kinks(),
            .velocity_cost = of_call + pairs * (of_pair + product(6, size()))};
}

const Calls& Setup::calls() const {
  if (!definition_->calls) throw needs_model(definition_->place, definition_->identity.name);
  return *definition_->calls;
}

double Setup::length(const Vector& change) const {
  return change.stableNorm() / std::sqrt(count());
}

double Setup::penalty(const Vector& weights) const {
  return flow().weight_decay / 2 * weights.squaredNorm() / product(count());
}

const Pull& Setup::pull(const Vector& weights) const {
  if (pulled_.size() == weights.size() && pulled_ == weights) return pull_;
  pull_ = data().train ? calls().pull(particles(weights), mass, *data().train, flow().loss)
                       : calls().pull(particles(weights), mass);
  pulled_ = weights;
  return pull_;
}

Vector Setup::function(const Vector& weights, const Matrix& inputs) const {
  return calls().function(particles(weights), mass, inputs, data().encoding.outputs());
}

Matrix Setup::kernel(const Vector& weights, const Matrix& a, const Matrix& b) const {
  return calls().kernel(particles(weights), mass, a, b, data().encoding.outputs());
}

void Setup::require_finite(const Vector& weights, const Pull& pull) const {
  if (std::isfinite(pull.loss) && pull.gradient.allFinite()) return;
  const auto word = [](const auto& values) { return values.hasNaN() ? "NaN" : "an infinite value"; };
  std::string found = fmt::format("{} for J", std::isnan(pull.loss) ? "NaN" : "an infinite value");
  const MatrixView gradients = particles(pull.gradient);
  if (!pull.function.allFinite()) {
    found = fmt::format("{} for f", word(pull.function));
  } else if (!gradients.allFinite()) {
    constexpr Index most_shown = 6;
    Index j = 0;
    while (gradients.row(j).allFinite()) ++j;
    const double* first = particles(weights).row(j).data();
    found = fmt::format("{} for the gradient of particle {}, at w = ({:.6g}{})", word(gradients.row(j)), j,
                        fmt::join(first, first + std::min(size(), most_shown), ", "),
                        size() > most_shown ? ", ..." : "");
  }
  const MeanField* field = calls().mean_field();
  const bool may_be_singular = field != nullptr && field->has_self_interaction() && weights == start;
  throw ModelFailure(fmt::format("{} gave {}{}", calls().title(), found,
                                 may_be_singular ? "; if U or its gradient is singular at w = w', turn off "
                                                   "self_interaction"
                                                 : ""));
}

}  // namespace rhoflow::own
