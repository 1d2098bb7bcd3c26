// The limit from averages of runs.
#include "commands/limit/replicate_refiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/limit/batch.hpp"
#include "commands/limit/completion.hpp"
#include "commands/limit/pilot.hpp"
#include "commands/limit/planner.hpp"
#include "commands/limit/sampler.hpp"
#include "model/own_code.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

class ReplicateRefiner : public Refiner {
 public:
  ReplicateRefiner(Study& study, const Family& family)
      : study_(study),
        family_(family),
        scaling_(family.scaling(study.accuracy)),
        records_(study, family),
        runner_(study, family, records_),
        sampler_(study, runner_, scaling_),
        ensemble_(sampler_.empty_ensemble(study.curves.size())) {}

  LimitLevel plan(const std::vector<LimitLevel>& levels) const override {
    LimitLevel next = plan_replicates(study_, scaling_, levels);
    const auto fits = [&] { return next.width <= max_particles && family_.fit(next, 1, study_.ranks); };
    for (; !fits() && !levels.empty() && next.width > 2 * levels.back().width; next.width /= 2)
      next.seconds /= scaling_.cost_of_doubling;
    if (!fits())
      throw GiveUp{Status::budget, fmt::format("the next width, {}, does not fit in memory", next.width)};
    if (levels.empty()) {
      next.seconds = time_first_level(study_, runner_, next);
    } else {
      next.seconds_to_finish = forecast_replicates(study_, scaling_, levels);
    }
    return next;
  }

  bool measure(LimitLevel& level) override {
    const Curves& curves = study_.curves;
    const bool adds = level.width == level_.width && level.tolerance == level_.tolerance;
    Ensemble ensemble = adds ? ensemble_ : sampler_.empty_ensemble(curves.size());
    sampler_.add_curves(level, ensemble);
    if (level_.width > 0 && level.width > level_.width) {
      earlier_doubling_ =
          curves.relative_size(ensemble_.doubling()) + curves.relative_size(ensemble_.doubling_error());
      doublings_since_ = std::log2(level.width / level_.width);
    }
    // Both sides are given the benefit of their noise.
    const double doubling =
        curves.relative_size(ensemble.doubling()) - curves.relative_size(ensemble.doubling_error());
    ensemble.limit_fall(doubling > 0 ? std::pow(earlier_doubling_ / doubling, 1 / doublings_since_)
                                     : HUGE_VAL);
    ensemble_ = std::move(ensemble);
    level_ = level;

    // What more replicates would remove counts as scatter.
    const Vector bias = scaling_.has_noisy_halves ? ensemble_.firm_bias() : ensemble_.bias();
    level.scatter = curves.relative_size(ensemble_.scatter() + (ensemble_.bias() - bias));
    level.bias = curves.relative_size(bias);
    level.stepping = curves.relative_size(ensemble_.stepping());
    return true;
  }

  Estimate estimate() const override {
    return estimate_of(ensemble_, study_.curves.parts(), study_.curves.rounding(ensemble_.mean()));
  }

  void complete(double bytes) override {
    completion_ = std::make_unique<Completion>(study_, records_, runner_, sampler_, level_, ensemble_, bytes);
  }

  void declare(Layout& layout) const override {
    records_.declare_constants(layout);
    family_.declare(layout);
    if (completion_) completion_->declare(layout);
  }
  void fill(RunWriter& writer) const override {
    if (completion_) completion_->fill(writer);
  }
  std::vector<std::string> remarks() const override {
    return completion_ ? completion_->remarks() : family_.remarks(nullptr, {});
  }

  void serve() const override { serve_batches(study_, runner_); }

  void serialise(Archive& archive) override {
    if (Vector sample = records_.sample_of_own_code(); sample.size() > 0) {
      archive("own_code", sample);
      if (!agree(sample, records_.sample_of_own_code()))
        throw std::domain_error("its starting law or an observable differs");
    }
    archive("width", level_.width);
    archive("tolerance", level_.tolerance);
    archive("earlier_doubling", earlier_doubling_);
    archive("doublings_since", doublings_since_);
    if (level_.width < 2 || !(doublings_since_ >= 1)) throw std::out_of_range("width");
    ensemble_.serialise(archive);
    level_.replicates = ensemble_.count();
  }

 private:
  const Study& study_;
  const Family& family_;
  Family::Scaling scaling_;
  Records records_;
  mutable Runner runner_;  ///< It keeps runs only to save time.
  Sampler sampler_;
  Ensemble ensemble_;
  LimitLevel level_;
  /// At most what a doubling changed in f at the width before this, and the doublings between the two.
  double earlier_doubling_ = HUGE_VAL, doublings_since_ = 1;
  std::unique_ptr<Completion> completion_;
};

}  // namespace

std::unique_ptr<Refiner> make_replicate_refiner(Study& study, const Family& family) {
  return std::make_unique<ReplicateRefiner>(study, family);
}

}  // namespace rhoflow
