#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "rhoflow/run.hpp"
#include "run/history.hpp"
#include "run/recorder.hpp"
#include "support/stopwatch.hpp"

namespace rhoflow {

/// Takes one run from its start, or from where it stopped, to its end. The caller holds the WriterLock, and
/// keeps the problem and monitor alive.
class Driver {
 public:
  Driver(const Problem& problem, std::filesystem::path output, const Monitor& monitor, Stopwatch since_call);

  void begin(const Config& config);
  void go_on(const Config& config, const RunFile& earlier);
  Summary drive(double max_seconds);

 private:
  struct Stop {
    Status status;
    std::string reason;
  };

  std::optional<Index> restore(const RunFile& earlier, double until);
  Stop step_until_stop(double max_seconds);
  Stop step_to_end(double max_seconds);
  void drop_checkpoint() const;
  bool advance();
  std::optional<Stop> reached_end();
  void record_frame();
  void commit();
  void checkpoint();
  void close(const Stop& stop);
  std::string method() const;
  std::string place() const;
  Progress progress() const;

  const Problem& problem_;
  const Communicator& ranks_;
  Scales scales_;
  std::filesystem::path output_;
  const Monitor& monitor_;
  Instruments instruments_;
  Observers observers_;

  Plan plan_;
  SolverSettings settings_;
  std::unique_ptr<Solver> solver_;
  std::optional<Recorder> recorder_;
  History history_;
  Stopwatch since_call_, since_commit_;
};

}  // namespace rhoflow
