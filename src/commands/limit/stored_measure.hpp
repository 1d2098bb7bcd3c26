#pragma once

#include "commands/limit/runner.hpp"
#include "store/run_writer.hpp"

namespace rhoflow {

/// The particles of some replicates in every frame, as one measure, on their way into a limit's file.
class StoredMeasure {
 public:
  /// `pool` is the family's for these paths of replicates 0, 1, … of the draw's level. The study and the
  /// records must outlive this.
  StoredMeasure(const Study& study, const Records& records, const Draw& draw, std::unique_ptr<Model> pool,
                std::vector<Path> paths);

  /// What a file needs for one replicate of this model.
  static double bytes_of(const Study& study, const Model& replicate);

  const Draw& draw() const { return draw_; }
  Index replicates() const { return times_.cols(); }
  const Model& pool() const { return *pool_; }
  const std::vector<Vector>& frames() const { return frames_; }

  void declare(Layout& layout) const;
  void fill(RunWriter& writer) const;

 private:
  const Study& study_;
  const Records& records_;
  Draw draw_;
  std::unique_ptr<Model> pool_;
  std::unique_ptr<Observation> observation_;
  std::vector<Vector> frames_;
  Matrix times_, steps_;  ///< A row for each frame, and a column for each replicate.
};

}  // namespace rhoflow
