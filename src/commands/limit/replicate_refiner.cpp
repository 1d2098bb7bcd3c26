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
        sampler_(scaling_.series_width > 0 ? make_extrapolation(study, runner_, scaling_)
                                           : make_halving(study, runner_, scaling_)) {}

  Index fewest_levels() const override { return rhoflow::fewest_levels(scaling_); }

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
    // The levels of a limit that 0.2.0 wrote, which `predict` repeats, can be narrower.
    level.width = std::max(level.width, scaling_.least_width);
    sampler_->measure(level);
    level_ = level;
    return true;
  }

  Estimate estimate() const override {
    const Averages averages = sampler_->curves();
    return averages.estimate(study_.curves.parts(), study_.curves.rounding(averages.mean));
  }

  void complete(double bytes) override {
    completion_ = std::make_unique<Completion>(study_, records_, runner_, *sampler_, level_, bytes);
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
    if (level_.width < scaling_.least_width) throw std::out_of_range("width");
    sampler_->serialise(archive, level_);
  }

 private:
  const Study& study_;
  const Family& family_;
  Family::Scaling scaling_;
  Records records_;
  mutable Runner runner_;  ///< It keeps runs only to save time.
  std::unique_ptr<Sampler> sampler_;
  LimitLevel level_;
  std::unique_ptr<Completion> completion_;
};

}  // namespace

std::unique_ptr<Refiner> make_replicate_refiner(Study& study, const Family& family) {
  return std::make_unique<ReplicateRefiner>(study, family);
}

}  // namespace rhoflow
