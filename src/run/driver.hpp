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

/// Takes one pass of a run from its start, or from where it stopped, to its end. The caller holds the
/// WriterLock, and keeps the model and monitor alive.
class Driver {
 public:
  struct Stop {
    Status status;
    std::string reason;
  };

  /// The frames go to `observation`, if there is one, in place of the model's own.
  Driver(const Model& model, const Config& config, std::filesystem::path output, const Monitor& monitor,
         Stopwatch since_call, Storage& storage = disk(), std::shared_ptr<Observation> observation = {});

  void begin(const Config& config);
  void go_on(const Config& config, const RunFile& earlier);
  /// The same run as another pass, in a file beside this one. It goes on from that file if it can.
  std::unique_ptr<Driver> again(const Pass& pass) const;

  /// Steps until the run ends or must stop. A pass that has used up its work stops as `inexact`, and a
  /// first one that is not worth ending stops as `running`.
  Stop drive(double max_seconds);
  /// Makes all that has been done survive a kill.
  void save();
  /// Takes the file and checkpoint of the pass that this one was made from.
  void replace(const Driver& earlier);
  Summary close(const Stop& stop);
  /// After a write has failed.
  Summary abandon(const StorageError& error);

  const Pass& pass() const { return pass_; }
  const Accuracy& accuracy() const { return accuracy_; }
  const SolverPlan& solver_plan() const { return solver_plan_; }
  /// From now on it is worth ending, whatever its errors.
  void insist_on_end();
  /// The work of the whole pass, if it goes on as it has.
  double forecast_work() const;
  /// Of this pass, with its checks, in the units of Statistics::work.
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
  std::optional<PaceCheck> pace_check_;  ///< Only in a new run: whoever resumes one accepts its cost.
  std::optional<Recorder> recorder_;
  Accuracy accuracy_;
  std::vector<double> steps_;   ///< Up to each frame.
  std::string earlier_method_;  ///< One that made frames of an earlier file, and does not keep the balance.
  History history_;
  Stopwatch since_call_, since_commit_;
};

/// Where a tighter pass is written until it has ended.
std::filesystem::path refinement_of(const std::filesystem::path& output);
/// Removes what an unfinished run keeps beside its output.
void remove_working_files(const std::filesystem::path& output, Storage& storage = disk());

}  // namespace rhoflow
