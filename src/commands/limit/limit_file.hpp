#pragma once

#include <filesystem>

#include "commands/limit/method.hpp"
#include "store/storage.hpp"

namespace rhoflow {

/// Replaces the file, in one step, by the refiner's estimate and state and the summary's levels and status.
void save_limit(const std::filesystem::path& output, const Study& study, Refiner& refiner,
                const LimitSummary& summary, Storage& storage = disk());

/// Puts the refiner back as it was when `file` was saved, and returns its levels. Throws InputError unless
/// the file holds this study, whatever its accuracy and budgets. There are none if they must be made again.
std::vector<LimitLevel> restore_limit(const std::filesystem::path& file, const Study& study,
                                      Refiner& refiner);

/// Whether a search for this accuracy has ended in `file`.
bool is_finished_at(const OutputFile& file, double accuracy);

/// A limit of 0.2.0 has no measure and fewer records, so to continue it is to repeat its last level, without
/// symmetry. This sets the keys for that if `file` is one.
void adopt_earlier_route(const std::filesystem::path& file, Config& config);

/// What `output.max_gigabytes` leaves beside all that the refiner has to save so far.
double bytes_left(const Study& study, Refiner& refiner);

/// Throws InputError if the study's file would be over `output.max_gigabytes`, or not fit in memory.
void require_room_for_limit(const Study& study, const LimitMethod::Extra& extra);

/// The p of error ∝ width^(−p), by least squares, with each level's scatter scaled to the same number of
/// replicates. NaN for fewer than two levels.
double fitted_rate(const std::vector<LimitLevel>& levels);

}  // namespace rhoflow
