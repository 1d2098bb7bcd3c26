#include "commands/limit/existence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "activation/activation.hpp"
#include "activation/table.hpp"
#include "commands/limit/limit_file.hpp"
#include "data/formula_target.hpp"
#include "rhoflow/errors.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

// An error that falls more slowly than this power of the width has stalled. Even independent particles give
// ½.
constexpr double least_rate = 0.15;

// The last few levels, if the error has stalled over them.
std::vector<LimitLevel> stalled_levels(const std::vector<LimitLevel>& levels) {
  constexpr std::ptrdiff_t widths = 4;
  if (std::ssize(levels) < widths) return {};
  std::vector<LimitLevel> last(levels.end() - widths, levels.end());
  if (!(fitted_rate(last) < least_rate)) last.clear();
  return last;
}

// Where the bulk of the error begins.
std::string onset(const Study& study, const Refiner& refiner) {
  const Vector sizes = study.curves.relative_sizes(refiner.estimate().error);
  const Index last = sizes.size() - 1;
  Index frame = 0;
  while (frame < last && sizes[frame] <= sizes.maxCoeff() / 4) ++frame;
  // Curves::over_neighbours() has given that frame the errors of the next.
  const double time = study.curves.times()[frame > 0 ? std::min(frame + 1, last) : 0];
  return std::isinf(time) ? "at rest" : fmt::format("from t = {:.3g} on", time);
}

}  // namespace

void check_accuracy(double accuracy) {
  constexpr double finest = 1e-12;
  if (!(accuracy >= finest && accuracy <= 1)) {
    throw InputError(
        fmt::format("{} must be a number from {:g} to 1, not {:g}", parameter("accuracy"), finest, accuracy));
  }
}

double farthest_height(const Activation& activation) {
  constexpr double farthest = 0x1p20;
  if (!activation.table) return farthest;
  const ActivationTable::Window all = activation.table->window(0, 0);
  return std::min({farthest, -all.least, all.most});
}

// From the largest values within two distances that are as far out as σ is known.
double degree_of(const Activation& activation) {
  constexpr Index heights = 257;
  const double farthest = farthest_height(activation);
  const auto largest = [&](double distance) {
    const Matrix inner = Vector::LinSpaced(heights, -distance, distance);
    return activations(activation, inner, Matrix{{1}}).cwiseAbs().maxCoeff();
  };
  return std::log2(largest(0.98 * farthest) / largest(0.49 * farthest));
}

// The time check of fixed steps moves the start by 1e-15. A width m moves it by m^(−1/2), so beyond this
// amplification no width that can be run is near the limit.
bool amplifies_rounding(const Study& study, const LimitLevel& level) {
  constexpr double least_change = 1e-9;
  return study.config.has_fixed_step() && level.stepping > least_change;
}

void refuse_chaos(const Study& study, const std::vector<LimitLevel>& levels, const Refiner& refiner,
                  bool is_out_of_time) {
  auto first = levels.end();
  while (first != levels.begin() && amplifies_rounding(study, first[-1])) --first;
  const std::vector<LimitLevel> sensitive(first, levels.end());
  if (sensitive.empty()) return;
  const LimitLevel& last = sensitive.back();
  // Narrow networks can be unstable where wide ones are not, so while there is time several widths are tried.
  const bool has_stalled = last.width >= 4 * first->width && fitted_rate(sensitive) < least_rate;
  if (!(has_stalled || is_out_of_time) || last.bias + last.stepping < study.accuracy / 2) return;
  throw GiveUp{
      Status::failed,
      fmt::format("the training is chaotic {}: at {}, a change of the start by a few rounding errors "
                  "changes f by {:.1g} of the targets' size; lower solver.step or solver.until",
                  onset(study, refiner),
                  last.width == first->width
                      ? fmt::format("width {}", last.width)
                      : fmt::format("every width from {} to {}", first->width, last.width),
                  last.stepping / stepping_margin)};
}

// That error is in the stepping part, and is all of it once the part no longer falls with the tolerance.
void refuse_rough_target(const Study& study, const std::vector<LimitLevel>& levels) {
  constexpr double clear_tightening = 10, least_change = 0.05;
  if (!study.data.formula || study.data.formula->series().tail == 0 || levels.size() < 2) return;
  const LimitLevel &last = levels.back(), &before = levels[levels.size() - 2];
  if (last.stepping <= study.accuracy || clear_tightening * last.tolerance > before.tolerance ||
      std::abs(last.stepping / before.stepping - 1) > least_change) {
    return;
  }
  throw GiveUp{
      Status::failed,
      fmt::format(
          "data.formula is too rough for that: the error of its Hermite series alone gives {:.2g}; ask for "
          "a coarser accuracy, use a teacher, or give data.samples a number",
          last.stepping)};
}

std::optional<std::string> stall_of(const Study& study, const std::vector<LimitLevel>& levels,
                                    const Refiner& refiner) {
  const std::vector<LimitLevel> last = stalled_levels(levels);
  if (last.empty()) return std::nullopt;
  return fmt::format(
      "the error has hardly fallen from width {} to {}, so {} the limit may not exist, or may need far wider "
      "runs",
      last.front().width, last.back().width, onset(study, refiner));
}

}  // namespace rhoflow
