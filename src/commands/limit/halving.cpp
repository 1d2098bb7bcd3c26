// The limit as the mean of one width's replicates, with a bias that is bounded from their halves.
#include <algorithm>
#include <cmath>

#include "commands/limit/batch.hpp"
#include "commands/limit/ensemble.hpp"
#include "commands/limit/sampler.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The first replicates of a level get a time check and probes.
constexpr Index checked_replicates = 2;
// If the bias of the first replicates is under this share of their scatter, a better estimate of it is not
// worth half the work.
constexpr double slight_bias = 1.0 / 3;
// A time check is made on a run that is this many times cheaper than the level's, but of at least this width.
constexpr double cheapness_of_check = 8;
constexpr Index narrowest_check = 128;

class Halving : public Sampler {
 public:
  Halving(const Study& study, Runner& runner, const Family::Scaling& scaling)
      : study_(study),
        runner_(runner),
        scaling_(scaling),
        may_branch_(may_branch(study.config)),
        ensemble_(empty_ensemble()) {}

  void measure(LimitLevel& level) override {
    const Curves& curves = study_.curves;
    const bool adds = level.width == level_.width && level.tolerance == level_.tolerance;
    Ensemble ensemble = adds ? ensemble_ : empty_ensemble();
    add_curves(level, ensemble);
    // The fall of Δ from the width before is given the benefit of the noise of both.
    const auto size_of = [&](const Moments& doubling, double noise) {
      return curves.relative_size(doubling.mean()) + noise * curves.relative_size(doubling.half_width());
    };
    if (level_.width > 0 && level.width > level_.width) {
      earlier_doubling_ = size_of(ensemble_.doubling(), 1);
      doublings_since_ = std::log2(level.width / level_.width);
    }
    const double doubling = size_of(ensemble.doubling(), -1);
    ensemble.limit_fall(doubling > 0 ? std::pow(earlier_doubling_ / doubling, 1 / doublings_since_)
                                     : HUGE_VAL);
    ensemble_ = std::move(ensemble);
    level_ = level;

    level.scatter = curves.relative_size(ensemble_.scatter());
    level.bias = curves.relative_size(ensemble_.bias());
    level.stepping = curves.relative_size(ensemble_.stepping());
  }

  Averages curves() const override { return averages_of(ensemble_, level_); }
  double fall() const override { return ensemble_.fall(); }

  Averages kernel_frames(const LimitLevel& level, const Parts& parts) const override {
    const Index size = parts.size();
    // Close eigenvalues repel, by as much as the kernel errs. So their bias may fall no faster than the
    // scatter does. The kernels of orbits are expensive, and have little of either.
    const Index halved = scaling_.has_rank_of_width || may_branch_ ? 4 : 1;
    Ensemble ensemble(size, may_branch_, scaling_.is_spectral ? scaling_.fall_of_bias : std::numbers::sqrt2);
    while (ensemble.count() < level.replicates) {
      add_batch(level, std::min(batch_size(size), level.replicates - ensemble.count()),
                ensemble.count() == 0 ? Extras{1, halved} : Extras{0, 0}, Runner::Result::kernel_frames,
                ensemble);
    }
    ensemble.limit_fall(fall());
    return averages_of(ensemble, level);
  }

  void serialise(Archive& archive, LimitLevel& level) override {
    archive("earlier_doubling", earlier_doubling_);
    archive("doublings_since", doublings_since_);
    if (!(doublings_since_ >= 1)) throw std::out_of_range("doublings_since");
    ensemble_.serialise(archive);
    level.replicates = ensemble_.count();
    level_ = level;
  }

 private:
  // How many replicates get a time check and probes, and how many get halves.
  struct Extras {
    Index checked, halved;
  };

  Ensemble empty_ensemble() const {
    return Ensemble(study_.curves.size(), may_branch_, scaling_.fall_of_bias);
  }

  static Averages averages_of(const Ensemble& ensemble, const LimitLevel& level) {
    return {ensemble.mean(), ensemble.largest(),  ensemble.scatter(),
            ensemble.bias(), ensemble.stepping(), product(level.width, ensemble.count())};
  }

  // The error of the time steps is that of the flow that the runs of every width approach.
  Index checked_width(const LimitLevel& level) const {
    if (may_branch_) return level.width;
    const auto halvings =
        static_cast<int>(std::log2(cheapness_of_check) / std::log2(scaling_.cost_of_doubling));
    return std::min(level.width, std::max({level.width >> halvings, narrowest_check, scaling_.least_width}));
  }

  bool needs_halves(const Ensemble& ensemble, Index always_halved) const {
    if (ensemble.count() != always_halved) return ensemble.doubling().count() == ensemble.count();
    const auto size = [&](const Vector& errors) { return study_.curves.relative_size(errors); };
    return !(size(ensemble.bias()) <= slight_bias * size(ensemble.scatter()));
  }

  void add_curves(const LimitLevel& level, Ensemble& ensemble) const {
    const Index always_halved = may_branch_ ? most_replicates : 2;
    while (ensemble.count() < level.replicates) {
      const Index first = ensemble.count();
      Index count = std::min(batch_size(ensemble.mean().size()), level.replicates - first);
      if (first < always_halved) count = std::min(count, always_halved - first);
      const bool halves = first < always_halved || needs_halves(ensemble, always_halved);
      add_batch(level, count, {first == 0 ? checked_replicates : 0, halves ? count : 0},
                Runner::Result::curves, ensemble);
    }
  }

  void add_batch(const LimitLevel& level, Index count, Extras extras, Runner::Result result,
                 Ensemble& ensemble) const {
    const Index first = ensemble.count(), narrow = checked_width(level);
    const auto draw = [&](Index width, Index k, Role role) {
      return Draw{width, level.tolerance, first + k, role};
    };
    std::vector<Draw> draws;
    const auto ask = [&](Index width, Index replicates, Role role) {
      for (Index k = 0; k < replicates; ++k) draws.push_back(draw(width, k, role));
    };
    ask(level.width, extras.checked, Role::probe_check);
    ask(narrow, extras.checked, Role::time_check);
    ask(level.width, count, Role::whole);
    ask(level.width, extras.halved, Role::first_half);
    ask(level.width, extras.halved, Role::second_half);
    if (narrow < level.width) ask(narrow, extras.checked, Role::whole);
    const std::vector<Vector> results = run_batch(study_, runner_, level, draws, result);
    const auto of = [&](Index width, Index k, Role role) -> const Vector& {
      return results[std::ranges::find(draws, draw(width, k, role)) - draws.begin()];
    };

    const auto change_by = [&](Index width, Index k, Role role) -> Vector {
      const Vector change = (of(width, k, role) - of(width, k, Role::whole)).cwiseAbs();
      return result == Runner::Result::curves ? study_.curves.over_neighbours(change) : change;
    };
    for (Index k = 0; k < extras.checked; ++k) {
      ensemble.add_time_check(change_by(narrow, k, Role::time_check));
      if (of(level.width, k, Role::probe_check).size() > 0)
        ensemble.add_probe_check(change_by(level.width, k, Role::probe_check));
    }
    for (Index k = 0; k < count; ++k) {
      const Vector& whole = of(level.width, k, Role::whole);
      if (k < extras.halved) {
        ensemble.add(whole,
                     (of(level.width, k, Role::first_half) + of(level.width, k, Role::second_half)) / 2);
      } else {
        ensemble.add(whole);
      }
    }
  }

  const Study& study_;
  Runner& runner_;
  Family::Scaling scaling_;
  bool may_branch_;
  Ensemble ensemble_;
  LimitLevel level_;
  // At most what a doubling changed in f at the width before this, and the doublings between the two.
  double earlier_doubling_ = HUGE_VAL, doublings_since_ = 1;
};

}  // namespace

std::unique_ptr<Sampler> make_halving(const Study& study, Runner& runner, const Family::Scaling& scaling) {
  return std::make_unique<Halving>(study, runner, scaling);
}

}  // namespace rhoflow
