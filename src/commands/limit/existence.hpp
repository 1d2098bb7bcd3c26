#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/limit/refiner.hpp"

// The signs that a run has no limit, or none that can be reached.
namespace rhoflow {

/// Throws InputError for an accuracy that no limit can be asked for.
void check_accuracy(double accuracy);

/// How far from 0 σ is known on both sides, up to a distance at which only its leading term counts.
double farthest_height(const Activation& activation);

/// The p of |σ(z)| ~ |z|^p for large z, to within `degree_margin` if σ has lower terms.
double degree_of(const Activation& activation);
inline constexpr double degree_margin = 0.1;

/// Throws GiveUp if the error has stalled, with fixed steps that amplify rounding beyond the accuracy.
void refuse_chaos(const Study& study, const std::vector<LimitLevel>& levels, const Refiner& refiner);

/// What to tell the user, if the last few doublings have hardly lowered the error.
std::optional<std::string> stall_of(const Study& study, const std::vector<LimitLevel>& levels,
                                    const Refiner& refiner);

}  // namespace rhoflow
