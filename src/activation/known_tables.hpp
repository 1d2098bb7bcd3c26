#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "activation/table.hpp"
#include "activation/tabulate.hpp"

// A run's keys are text, so a user's σ is known by a name: its formula, or for a function in code a label and
// the checksum of its table. A name determines its table, so the process can keep each for all its runs.
// A loss is tabulated in the same way. Its variable is r or margin, where that of σ is z.
namespace rhoflow {

/// Tabulates a formula the first time. Throws InputError if it cannot, or for a function that neither
/// name_function() nor recall_function() has seen.
std::shared_ptr<const ActivationTable> table_named(std::string_view name, const std::string& variable = "z");

/// Tabulates a function, and returns its name: "function:LABEL:CHECKSUM".
std::string name_function(std::string_view label, const Sampler& sampler, const std::string& variable = "z");

bool names_function(std::string_view name);

/// Takes a function's table back from a file. False if the rows are not those that its name stands for.
bool recall_function(const std::string& name, std::vector<double> rows, const std::string& variable = "z");

}  // namespace rhoflow
