// The limit of a family whose bias is a/m + O(1/m²). A level of width m has the means μ₀, μ₁ and μ₂ of
// independent runs of the widths m, m/4 and m/16. Its estimate E is μ₀ while the bias hardly matters, and
// otherwise Richardson's (4μ₀ − μ₁)/3, which has twice the variance. Let E′ be the same estimate from the
// next narrower widths. If each fourfold width multiplies the bias by s, E is left with the bias (E − E′)
// s/(1 − s). In theory s = ¼, and the three means measure it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/math/distributions/fisher_f.hpp>
#include <cmath>
#include <numeric>

#include "commands/limit/batch.hpp"
#include "commands/limit/moments.hpp"
#include "commands/limit/sampler.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr Index widths = 3, ratio = 4;
using Weights = std::array<double, widths>;

struct Estimator {
  Weights of_estimate, of_disagreement;  // E, and E − E′.
  double least_contraction;              // The least s that is trusted.
};
constexpr Estimator plain{{1, 0, 0}, {1, -1, 0}, 1.0 / 4};
// The term in 1/m² alone would give s = 1/16.
constexpr Estimator richardson{{4.0 / 3, -1.0 / 3, 0}, {4.0 / 3, -5.0 / 3, 1.0 / 3}, 1.0 / 6};
// A distance that is 0 in the limit is the length of the noise, so s = ½ and its whole value is bias. This
// leaves a margin for the terms of higher order.
constexpr double least_contraction_of_distance = 0.6;
// A bias under this share of the accuracy costs fewer replicates to allow for than to remove.
constexpr double tolerable_bias = 0.2;

// The narrower widths have twice the replicates, which nearly minimises the bar for a given cost, whether
// that cost goes as m or as m².
constexpr std::array<Index, widths> replicates_per_widest{1, 2, 2};

// The other replicates record only f and the loss, since a test set can cost ten times their training.
bool records_all(Index replicate) {
  constexpr Index first = 6, interval = 16;
  return replicate < first || replicate % interval == interval - 1;
}

// The runs of one width. The numbers that only some of them record have statistics of their own.
struct Runs {
  Index width;
  Moments of_all, of_some;
};

// Which numbers of a vector all the runs record, and which only some.
struct Places {
  std::vector<Index> of_all, of_some;

  Index size() const { return std::ssize(of_all) + std::ssize(of_some); }
  Runs no_runs(Index width) const {
    return {width, Moments(std::ssize(of_all)), Moments(std::ssize(of_some))};
  }

  template <class Statistic>
  Vector gather(const Runs& runs, const Statistic& statistic) const {
    Vector numbers(size());
    numbers(of_all) = std::invoke(statistic, runs.of_all);
    numbers(of_some) = std::invoke(statistic, runs.of_some);
    return numbers;
  }
};

struct Tally {
  std::vector<Runs> runs;  // The widest first.
  Vector largest, time_change;
};

class Extrapolation : public Sampler {
 public:
  Extrapolation(const Study& study, Runner& runner, Index series_width)
      : study_(study), runner_(runner), series_width_(series_width) {
    for (const Part& part : study.curves.parts().all()) {
      for (Index k = 0; k < part.rows * part.columns; ++k)
        (is_brief(part) ? places_.of_all : places_.of_some).push_back(part.offset + k);
    }
  }

  void measure(LimitLevel& level) override {
    Tally tally = no_tally(level, places_);
    if (level.tolerance == level_.tolerance) {
      if (level.width == level_.width) tally = tally_;
      for (Runs& runs : tally.runs) {
        const auto made = std::ranges::find(tally_.runs, runs.width, &Runs::width);
        if (made != tally_.runs.end()) runs = *made;
      }
    }
    std::vector<Draw> draws;
    for (Index k = 0; k < widths; ++k) {
      const Runs& runs = tally.runs[k];
      for (Index index = runs.of_all.count(); index < replicates_per_widest[k] * level.replicates; ++index)
        draws.push_back({runs.width, level.tolerance, index, records_all(index) ? Role::whole : Role::brief});
    }
    add(level, draws, Runner::Result::curves, places_, tally);
    if (level.width != level_.width || level.tolerance != level_.tolerance)
      tally.time_change = study_.curves.over_neighbours(check_steps(level, Runner::Result::curves));
    tally_ = std::move(tally);
    level_ = level;

    // What more replicates would remove counts as scatter.
    const Averages averages = curves();
    const Vector firm = firm_bias(estimator());
    level.scatter = study_.curves.relative_size(averages.scatter + (averages.bias - firm));
    level.bias = study_.curves.relative_size(firm);
    level.stepping = study_.curves.relative_size(averages.stepping);
  }

  Averages curves() const override { return averages_of(tally_, places_, study_.curves.parts()); }
  double fall() const override { return 1 / std::sqrt(contraction(estimator())); }

  Averages kernel_frames(const LimitLevel& level, const Parts& parts) const override {
    Places places{std::vector<Index>(parts.size()), {}};
    std::iota(places.of_all.begin(), places.of_all.end(), 0);
    Tally tally = no_tally(level, places);
    std::vector<Draw> draws;
    for (const Runs& runs : tally_.runs) {
      for (Index index = 0; index < runs.of_all.count(); ++index) {
        if (records_all(index)) draws.push_back({runs.width, level.tolerance, index});
      }
    }
    add(level, draws, Runner::Result::kernel_frames, places, tally);
    tally.time_change = check_steps(level, Runner::Result::kernel_frames);
    return averages_of(tally, places, parts);
  }

  void serialise(Archive& archive, LimitLevel& level) override {
    if (archive.restoring()) tally_ = no_tally(level, places_);
    for (Index k = 0; k < widths; ++k) {
      tally_.runs[k].of_all.serialise(archive, fmt::format("all_{}_", k));
      tally_.runs[k].of_some.serialise(archive, fmt::format("some_{}_", k));
    }
    exchange_sized(archive, "largest", tally_.largest, places_.size());
    exchange_sized(archive, "time_change", tally_.time_change, places_.size());
    level.replicates = tally_.runs.front().of_all.count();
    level_ = level;
  }

 private:
  static Tally no_tally(const LimitLevel& level, const Places& places) {
    Tally tally{{}, Vector::Constant(places.size(), -HUGE_VAL), Vector::Zero(places.size())};
    for (Index width = level.width; std::ssize(tally.runs) < widths; width /= ratio)
      tally.runs.push_back(places.no_runs(width));
    return tally;
  }

  void add(const LimitLevel& level, std::span<const Draw> draws, Runner::Result result, const Places& places,
           Tally& tally) const {
    const Blocks batches{std::ssize(draws), batch_size(places.size())};
    for (Index batch = 0; batch < batches.count(); ++batch) {
      const auto part = draws.subspan(batches.first(batch), batches.length(batch));
      const std::vector<Vector> results =
          run_batch(study_, runner_, level, {part.begin(), part.end()}, result);
      for (std::size_t k = 0; k < part.size(); ++k) {
        Runs& runs = *std::ranges::find(tally.runs, part[k].width, &Runs::width);
        runs.of_all.add(results[k](places.of_all));
        if (part[k].role == Role::brief) continue;
        runs.of_some.add(results[k](places.of_some));
        if (runs.width == level.width) tally.largest = larger_of(tally.largest, results[k]);
      }
    }
  }

  // The error of the time steps hardly depends on the width, so it is measured at the middle one. What is
  // random in it is part of the scatter already, so the mean change counts, and not the largest.
  Vector check_steps(const LimitLevel& level, Runner::Result result) const {
    constexpr Index checked = 4;
    std::vector<Draw> draws;
    for (const Role role : {Role::time_check, Role::whole}) {
      for (Index index = 0; index < checked; ++index)
        draws.push_back({level.width / ratio, level.tolerance, index, role});
    }
    const std::vector<Vector> results = run_batch(study_, runner_, level, draws, result);
    Vector sum = Vector::Zero(results.front().size());
    for (Index k = 0; k < checked; ++k) sum += results[k] - results[checked + k];
    return sum.cwiseAbs() / checked;
  }

  static Vector combination(const Tally& tally, const Places& places, const Weights& weights) {
    Vector sum = Vector::Zero(places.size());
    for (Index k = 0; k < widths; ++k) {
      if (weights[k] != 0) sum += weights[k] * places.gather(tally.runs[k], &Moments::mean);
    }
    return sum;
  }

  static Vector half_width(const Tally& tally, const Places& places, const Weights& weights) {
    Vector squares = Vector::Zero(places.size());
    for (Index k = 0; k < widths; ++k) {
      if (weights[k] != 0)
        squares += (weights[k] * places.gather(tally.runs[k], &Moments::half_width)).cwiseAbs2();
    }
    return squares.cwiseSqrt();
  }

  // s, by regressing μ₁ − μ₀ on μ₂ − μ₁ over all the values of f. The half-width of μ₂ − μ₁ shrinks the slope
  // towards 0, so where noise hides the bias the least s is taken, and not a ratio of two chance values.
  double contraction(const Estimator& estimator) const {
    const Vector wider = combination(tally_, places_, {-1, 1, 0}),
                 narrower = combination(tally_, places_, {0, -1, 1}),
                 noise = half_width(tally_, places_, {0, -1, 1});
    double both = 0, squares = 0;
    for (const Part& part : study_.curves.parts().all()) {
      if (part.unit == 0) continue;
      both += part.of(wider).cwiseProduct(part.of(narrower)).mean();
      squares += (part.of(narrower).cwiseAbs2() + part.of(noise).cwiseAbs2()).mean();
    }
    return std::clamp(squares > 0 ? both / squares : 0, estimator.least_contraction,
                      std::pow(slowest_fall, -2));
  }

  // Runs that take different branches keep a variance v∞ at any width, and their mean is none of them. With
  // v = v∞ + c/m this is the share of v₀ that is v∞, as far as an F-test at 99% shows it.
  double lasting_share_of_variance() const {
    if (!may_branch(study_.config)) return 0;
    const auto variance = [&](Index k) {
      return std::pow(study_.curves.relative_size(places_.gather(tally_.runs[k], &Moments::deviation)), 2);
    };
    const auto freedom = [&](Index k) { return product(tally_.runs[k].of_all.count() - 1); };
    const double chance = quantile(boost::math::fisher_f(freedom(0), freedom(1)), 0.99);
    const double lasting = (ratio * variance(0) / chance - variance(1)) / (ratio - 1);
    return lasting > 0 ? lasting / variance(0) : 0;
  }

  // What `noise` can explain of E − E′ is left out.
  Vector bias_of(const Tally& tally, const Places& places, const Parts& parts, const Estimator& estimator,
                 const Vector& noise) const {
    Vector s = Vector::Constant(places.size(), contraction(estimator));
    for (const Part& part : parts.all()) {
      if (is_distance(part)) part.of(s) = part.of(s).cwiseMax(least_contraction_of_distance);
    }
    const Vector disagreement = combination(tally, places, estimator.of_disagreement).cwiseAbs();
    return (s.array() / (1 - s.array())).matrix().cwiseProduct((disagreement - noise).cwiseMax(0)) +
           branching_margin * std::sqrt(lasting_share_of_variance()) *
               places.gather(tally.runs[0], &Moments::deviation);
  }

  // The part of the curves' bias that more replicates would not remove.
  Vector firm_bias(const Estimator& estimator) const {
    return bias_of(tally_, places_, study_.curves.parts(), estimator,
                   half_width(tally_, places_, estimator.of_disagreement));
  }

  const Estimator& estimator() const {
    const bool matters = study_.curves.relative_size(firm_bias(plain)) > tolerable_bias * study_.accuracy;
    return matters && tally_.runs[1].width >= series_width_ ? richardson : plain;
  }

  Averages averages_of(const Tally& tally, const Places& places, const Parts& parts) const {
    const Estimator& chosen = estimator();
    const Runs& widest = tally.runs.front();
    return {combination(tally, places, chosen.of_estimate),
            tally.largest,
            half_width(tally, places, chosen.of_estimate),
            bias_of(tally, places, parts, chosen, Vector::Zero(places.size())),
            stepping_margin * tally.time_change,
            product(widest.width, widest.of_all.count())};
  }

  const Study& study_;
  Runner& runner_;
  Index series_width_;
  Places places_;
  Tally tally_;
  LimitLevel level_;
};

}  // namespace

std::unique_ptr<Sampler> make_extrapolation(const Study& study, Runner& runner,
                                            const Family::Scaling& scaling) {
  return std::make_unique<Extrapolation>(study, runner, scaling.series_width);
}

}  // namespace rhoflow
