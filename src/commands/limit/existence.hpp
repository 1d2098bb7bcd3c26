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

/// Whether the level's fixed steps amplify a change of the start over a millionfold.
bool amplifies_rounding(const Study& study, const LimitLevel& level);

/// Throws GiveUp if that keeps the error from the accuracy: once the error has stalled, or the time is up.
void refuse_chaos(const Study& study, const std::vector<LimitLevel>& levels, const Refiner& refiner,
                  bool is_out_of_time);

/// Throws GiveUp if the error of a formula's series keeps the error from the accuracy.
void refuse_rough_target(const Study& study, const std::vector<LimitLevel>& levels);

/// What to tell the user, if the last few doublings have hardly lowered the error.
std::optional<std::string> stall_of(const Study& study, const std::vector<LimitLevel>& levels,
                                    const Refiner& refiner);

}  // namespace rhoflow
