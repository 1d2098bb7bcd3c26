#pragma once

#include <memory>

#include "commands/limit/method.hpp"
#include "models/own/setup.hpp"

// A caller's Neuron or MeanField as a Model, and its limit.
namespace rhoflow::own {

/// From `config.own.model`, with some particles of its start. Throws InputError if that is absent.
std::shared_ptr<const Definition> define(const Config& config, Data data,
                                         const std::function<Matrix(Index size)>& draw_start);

std::unique_ptr<Model> as_model(std::shared_ptr<const Definition> definition, const Matrix& start,
                                Index first_item = 0);

std::unique_ptr<Model> make_model(const Config& config, Data data);
/// Without `file.own().model` it can describe itself and read its weights, and throws InputError for the
/// rest.
std::unique_ptr<Model> load_model(const RunFile& file);

std::unique_ptr<LimitMethod> make_family(Config& config, Data data);

/// What a run of this many particles holds, beside its frames.
double bytes_of_run(const Config& config, Index count, Index size);

}  // namespace rhoflow::own
