#include "run/refinement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include "model/policy.hpp"

namespace rhoflow {
namespace {

// Below this tolerance, the local error estimates are mostly rounding.
constexpr double least_tolerance = 1e-14;
// Refinement is given up after this many passes in a row without progress. One is too few: an error of order
// 1 need not fall at all on the first tightening. Each further one costs more than all before it.
constexpr Index most_futile_passes = 2;
// The tolerance is divided by margin × error/bound, clamped to this range. Errors fall somewhat more slowly
// than the tolerance, so a smaller margin or least factor risks another pass, and larger ones waste work.
constexpr double margin = 4, least_tightening = 4, most_tightening = 300;
// A method that steps over kinks errs by taking the wrong side of one. The size of that error does not tell
// which tolerance would avoid it, and work grows as 1/tolerance, so it is tightened in smaller steps.
constexpr double most_tightening_over_kinks = 10;

}  // namespace

void Pass::serialise(Archive& archive) {
  archive("tolerance", tolerance);
  archive("index", index);
  archive("most_work", most_work);
  archive("hoped_error", target_error);
  archive("longest_reliable", longest_reliable);
  archive("futile_passes", futile_passes);
  archive("must_end", must_end);
}

// Errors grow in bursts, as when the flow leaves a plateau, and the next tolerance is set from the largest.
// So wait until the error grows by less than `still_growing` in a frame, or already asks for
// `most_tightening`.
bool has_clearly_missed(const Accuracy& accuracy) {
  constexpr double still_growing = 1.3;
  const std::vector<double>& errors = accuracy.errors;
  if (errors.size() < 2 || !accuracy.misses()) return false;
  const double before = *std::max_element(errors.begin(), errors.end() - 1);
  return errors.back() < still_growing * before || margin * errors.back() > most_tightening * accuracy.bound;
}

std::string refinement_too_costly() {
  return fmt::format(
      "refining further would cost over {:g} times the first pass; to spend that, lower solver.tolerance",
      budget::passes_per_first);
}

Refinement refine(const Pass& pass, const Accuracy& accuracy, double work, double least_work,
                  bool steps_over_kinks) {
  const double error = accuracy.largest_error(), reliable = accuracy.reliable_until();
  const bool is_futile = pass.index > 0 && !(error < pass.target_error) && reliable <= pass.longest_reliable;
  Pass next{.index = pass.index + 1,
            .most_work = pass.index == 0 ? budget::passes_per_first * std::max(work, least_work)
                                         : pass.most_work - work,
            .longest_reliable = std::max(reliable, pass.longest_reliable),
            .futile_passes = is_futile ? pass.futile_passes + 1 : 0};
  if (next.futile_passes >= most_futile_passes || pass.tolerance <= least_tolerance) {
    return {std::nullopt, fmt::format("tolerances down to {:.1g} do not converge: from then on the flow is "
                                      "decided by still smaller differences, or by rounding",
                                      pass.tolerance)};
  }
  // The tightening that the budget affords, with a safety factor of 1.5. Work grows about as
  // tolerance^(−1/2), or as 1/tolerance when stepping over kinks.
  const double affordable = std::pow(next.most_work / (1.5 * work), steps_over_kinks ? 1 : 2);
  if (affordable < 2) return {std::nullopt, refinement_too_costly()};
  const double wanted = std::clamp(margin * error / accuracy.bound, least_tightening,
                                   steps_over_kinks ? most_tightening_over_kinks : most_tightening);
  next.tolerance = std::max(pass.tolerance / std::min(wanted, affordable), least_tolerance);
  next.target_error = std::min(error, pass.target_error) * std::sqrt(next.tolerance / pass.tolerance);
  return {next, ""};
}

}  // namespace rhoflow
