#pragma once

#include <string_view>
#include <vector>

#include "rhoflow/config.hpp"

namespace rhoflow {

/// What not every model has. Code asks for these, and never for a model's name. config/conflicts.cpp says
/// which of them each key needs.
struct Capabilities {
  bool data = false;             ///< It fits a function f to rows.
  bool layers = false;           ///< It is made of σ between inner and outer layers.
  bool gpu = false;              ///< It can be computed on one.
  bool population = false;       ///< It has exact expectations over Gaussian inputs.
  bool particle_starts = false;  ///< Its start can be a table of (Θ, θ, μ), or be drawn as one.
  bool particle_flows = false;   ///< It has spheres, the path penalty and `blob`.
  bool own_solvers = false;      ///< It has methods beyond the general ones, some of which land on kinks.
  bool own_code = false;         ///< The caller supplies it, as `Config::own.model`.
};

/// What the rest of rhoflow may know of a model before it is made. models/models.cpp makes each.
struct ModelKind {
  std::string_view name;
  std::string_view noun;  ///< For messages, such as "a perceptron".
  Capabilities has;
  /// A key that some model lists has no effect on those that do not.
  std::vector<std::string_view> own_keys;
};

/// The default comes first.
const std::vector<ModelKind>& model_kinds();

/// That of the caller's own model, or of `network.kind`. Without either it is two layers, unless other keys
/// need a perceptron.
const ModelKind& kind_of(const Config& config);

/// Whether files leave the kind unsaid, as they do for two layers.
inline bool is_default(const ModelKind& kind) {
  return &kind == &model_kinds().front();
}

/// Whether each class has an output, whose target is 1 on its rows and 0 elsewhere. Otherwise two are ±1.
bool is_one_hot(const Config& config);

}  // namespace rhoflow
