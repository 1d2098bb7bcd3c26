#pragma once

#include <memory>

#include "model/model.hpp"
#include "models/two_layer/measure/problem.hpp"

namespace rhoflow {

/// The two-layer network as a Model, whose weights are Particles::weights().
std::unique_ptr<Model> as_model(std::shared_ptr<const Problem> problem);
/// The same for a problem that outlives it.
std::unique_ptr<Model> as_model(const Problem& problem);

/// That of a model that as_model() made.
const Problem& problem_of(const Model& model);

std::unique_ptr<Model> make_two_layer(Config& config, Inputs inputs, const Communicator& ranks);
std::unique_ptr<Model> load_two_layer(const RunFile& file);

/// Sets the keys from which a file's readers take a caller-made problem's flow and noise.
void describe_in_keys(const Problem& problem, Config& config);

}  // namespace rhoflow
