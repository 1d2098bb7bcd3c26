#pragma once

#include <string_view>

#include "rhoflow/config.hpp"

// Which kind of limit a run's keys ask for.
namespace rhoflow {

/// Whether the model is a perceptron, in the parameterisation of this name.
bool is_parameterised(const Config& config, std::string_view name);

/// Whether a limit is sought, of a perceptron whose features do not move in it.
bool seeks_lazy_limit(const Config& config);
/// Whether that limit is solved in the eigenvectors of its kernel, and so needs no runs.
bool has_lazy_closed_form(const Config& config);

/// Whether a limit is sought at rest and at a temperature, which is a Gibbs state and needs no steps.
bool seeks_gibbs_state(const Config& config);

/// Keys are parsed before it is known whether a run or a limit takes them. They count as a run's, unless only
/// a limit could have them. Each command checks them again.
Config for_likeliest_command(const Config& config);

}  // namespace rhoflow
