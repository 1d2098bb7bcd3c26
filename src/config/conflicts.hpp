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

/// Whether a generated start has θ = ±|Θ|.
bool starts_balanced(const Config& config);

}  // namespace rhoflow
