#pragma once

#include <optional>

#include "commands/limit/sampler.hpp"
#include "commands/limit/stored_measure.hpp"

namespace rhoflow {

/// What a limit of replicates gets once its search has ended: the measure, and the records of the kernel
/// frames. Both come from the same replicates, which are all of the last level's if the file has room.
class Completion {
 public:
  /// `level` is the sampler's last, and `bytes` is the room. The study, the records and the runner
  /// must outlive this.
  Completion(const Study& study, const Records& records, Runner& runner, const Sampler& sampler,
             const LimitLevel& level, double bytes);

  void declare(Layout& layout) const;
  void fill(RunWriter& writer) const;
  std::vector<std::string> remarks() const;

 private:
  std::optional<LimitLevel> level_that_fits(LimitLevel level, Index least_width, double bytes) const;
  void measure_kernel_frames(const Sampler& sampler, const LimitLevel& level);

  const Study& study_;
  const Records& records_;
  const Family& family_;
  Family::Scaling scaling_;
  Estimate of_kernel_frames_;
  std::optional<StoredMeasure> measure_;
  /// The part of a bar that the scatter of the stored replicates does not show: the rms for f in each frame,
  /// and the most for any kernel over its own rms.
  Vector function_bias_;
  double kernel_bias_ = 0;
  std::vector<std::string> remarks_;
};

}  // namespace rhoflow
