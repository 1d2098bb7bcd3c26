#pragma once

#include <string>

#include "rhoflow/config.hpp"

namespace rhoflow {

/// What is asked of a run's keys, beyond running them.
enum class Command { none, regress, compare, anneal, decompose, bounds, optimum };

/// Throws InputError for the first pair of features in `config` and `command` that do not go together.
void refuse_conflicts(const Config& config, Command command = Command::none);

/// As Markdown tables: the pairs that no method solves; where each method does not apply; and what needs
/// which models.
std::string conflict_table();
std::string table_of_method_bounds();
std::string capability_table();

/// The page that has that table, the methods' properties and each model's own keys.
std::string conflict_reference();

/// Keys are parsed before it is known whether a run or a limit takes them. They count as a run's, unless only
/// a limit could have them. Each command checks them again.
Config for_likeliest_command(const Config& config);

/// Whether a generated start has θ = ±|Θ|.
bool starts_balanced(const Config& config);

/// Whether a limit is sought, of a perceptron whose features do not move in it.
bool seeks_lazy_limit(const Config& config);
/// Whether that limit is solved in the eigenvectors of its kernel, and so needs no runs.
bool has_lazy_closed_form(const Config& config);

/// Whether a limit is sought at rest and at a temperature, which is a Gibbs state and needs no steps.
bool seeks_gibbs_state(const Config& config);

}  // namespace rhoflow
