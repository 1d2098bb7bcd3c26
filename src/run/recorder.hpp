#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "rhoflow/run_file.hpp"
#include "run/kernel_frames.hpp"
#include "run/plan.hpp"
#include "store/methods.hpp"
#include "store/run_writer.hpp"

namespace rhoflow {

/// Puts frames into a run's file so that it is valid at every moment: a frame's time is written only once
/// its data is on the disk, and the file changes size only by being copied and renamed.
class Recorder {
 public:
  /// Lays out a file that will appear at the first commit(). The other arguments must outlive this.
  Recorder(std::filesystem::path path, Plan& plan, const Model& model, Storage& storage = disk());

  /// Takes over the first `frames` frames of an earlier file.
  void adopt(const RunFile& earlier, Index frames);

  void add_frame(const Vector& weights, const Statistics& statistics);
  const std::vector<double>& times() const { return times_; }
  Index frames() const { return std::ssize(times_); }
  bool has_pending_frames() const { return committed_ < frames(); }
  bool has_weights(Index frame) const { return slab_of_weights(frame).has_value(); }
  Vector weights(Index frame) const;

  /// Makes the frames so far visible and durable.
  void commit();
  void set_status(Status status, const std::string& reason, const Methods& methods);
  /// Stores the last frame's kernel matrices. In a complete run it also recomputes the other kernel frames
  /// where they are not evenly spread.
  void finish_kernels(bool is_complete, const Vector& last_weights);
  /// Drops the frames that were reserved and not reached.
  void trim();
  /// Renames the file, which must have been committed.
  void move_to(const std::filesystem::path& path);

  RunWriter& writer() const { return *writer_; }

 private:
  /// Starts an empty file with room for this many frames.
  void lay_out(Index capacity);
  void resize(Index capacity, Index kernel_capacity);
  /// Where a frame's weights lie along the first axis of their datasets, if they are stored.
  std::optional<Index> slab_of_weights(Index frame) const;
  /// Whether every frame stores its weights, so that its other datasets can be recomputed.
  bool can_remake_frames() const { return !model_.layout().is_thinned; }
  void adopt_kernels(const RunFile& earlier);
  void copy_slabs(const RunFile& earlier, const Layout::Dataset& dataset, Index slabs);
  void add_kernels(Index frame, const Vector& weights);
  void hold_kernels(const std::vector<Index>& frames);

  std::filesystem::path path_;
  Plan& plan_;
  const Model& model_;
  Storage& storage_;
  const Communicator& ranks_;
  std::unique_ptr<RunWriter> writer_;
  bool is_published_ = false;

  std::vector<double> times_;
  Index committed_ = 0;
  KernelFrames kernel_frames_;
  std::vector<Index> planned_kernels_;
  std::vector<Index> kernels_;  ///< The frame whose matrices each slot holds.
};

}  // namespace rhoflow
