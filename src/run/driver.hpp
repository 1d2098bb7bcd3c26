#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "rhoflow/errors.hpp"
#include "rhoflow/run.hpp"
#include "run/error_check.hpp"
#include "run/history.hpp"
#include "run/pace_check.hpp"
#include "run/recorder.hpp"
#include "run/refinement.hpp"
#include "run/rest_check.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow {

/// Runs one pass: an integration at one tolerance, from t = 0 or from where it stopped, to the end. The
/// caller holds the WriterLock, and keeps the model and monitor alive.
class Driver {
 public:
  struct Stop {
    Status status;
    std::string reason;
  };

  /// `observation`, if given, records the frames instead of the model's own observers.
  Driver(const Model& model, const Config& config, std::filesystem::path output, const Monitor& monitor,
         Stopwatch since_call, Storage& storage = disk(), std::shared_ptr<Observation> observation = {});

  /// Starts a new file at t = 0.
  void begin(const Config& config);
  /// Continues `earlier` from its checkpoint or, failing that, from its last frame.
  void resume(const Config& config, const RunFile& earlier);
  /// A driver for another pass of the same run, which writes to refinement_of() the output. It resumes from
  /// that file if the file has a matching checkpoint.
  std::unique_ptr<Driver> again(const Pass& pass) const;

  /// Steps until the run ends or must stop. Returns `inexact` if the pass exceeds its work budget, and
  /// `running` if it is a first pass that is suspended because it is already known to need refinement.
  Stop drive(double max_seconds);
  /// Commits the frames and writes a checkpoint, so that the progress survives a kill.
  void save();
  /// Renames this pass's file and checkpoint over those of the `earlier` pass.
  void replace(const Driver& earlier);
  Summary close(const Stop& stop);
  /// Marks the run as failed after a storage error, and keeps the frames so far.
  Summary abandon(const StorageError& error);

  const Pass& pass() const { return pass_; }
  const Accuracy& accuracy() const { return accuracy_; }
  const SolverPlan& solver_plan() const { return solver_plan_; }
  /// From now on drive() runs this pass to its end, however large its errors.
  void force_completion();
  /// The work of the whole pass, extrapolated from the frames so far.
  double forecast_work() const;
  /// The work so far, including the error and rest checks, in the units of Statistics::work.
  double work() const;

 private:
  void make_solvers(const Config& config, const Vector& weights, const Statistics& from);
  void announce(const std::string& method) const;
  void start_file();
  void continue_file(const Config& config, const RunFile& earlier, Index frames);
  std::optional<Index> restore(const Config& config, const RunFile& earlier,
                               const std::filesystem::path& checkpointed);
  void serialise(Archive& archive);
  Stop step_to_end(double max_seconds);
  void advance();
  void check_kept_frame();
  double next_frame_time() const;
  bool has_ended() const;
  Stop ending();
  bool is_worth_ending() const;
  void record_frame(double time, const Vector& weights, double error);
  double closing_time() const;
  Progress progress_at_frame() const;
  void commit();
  void checkpoint();
  Summary summary(const Stop& stop, bool can_resume) const;
  Methods methods() const;
  std::string place() const;
  Progress progress() const;

  const Model& model_;
  const Communicator& ranks_;
  Storage& storage_;
  std::filesystem::path output_;
  const Monitor& monitor_;

  Plan plan_;
  Pass pass_;
  SolverPlan solver_plan_;
  std::unique_ptr<Stepper> solver_;
  std::optional<ErrorCheck> error_check_;
  std::optional<RestCheck> rest_check_;
  /// Absent in a resumed run: by resuming, the user has accepted the cost.
  std::optional<PaceCheck> pace_check_;
  std::optional<Recorder> recorder_;
  Accuracy accuracy_;
  std::vector<double> steps_;  ///< The number of accepted steps up to each frame.
  /// In a resumed run: a method that made earlier frames and does not keep the balance law exactly.
  std::string earlier_method_;
  History history_;
  Stopwatch since_call_, since_commit_;
};

/// Where a tighter pass is written until it has ended.
std::filesystem::path refinement_of(const std::filesystem::path& output);
/// Removes what an unfinished run keeps beside its output.
void remove_working_files(const std::filesystem::path& output, Storage& storage = disk());

}  // namespace rhoflow
