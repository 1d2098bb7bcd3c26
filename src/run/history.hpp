#pragma once

#include "rhoflow/run_file.hpp"
#include "solvers/stepper.hpp"
#include "store/run_writer.hpp"

namespace rhoflow {

/// The loss and step size between frames, in a fixed number of slots. It records every step until the slots
/// are full, then drops every second record and halves the recording rate.
class History {
 public:
  History();
  /// The history that a file holds up to `statistics.time`.
  History(const RunFile& file, const Statistics& statistics);

  static void declare(Layout& layout);

  void add(const Statistics& statistics);
  /// Writes the records, with `latest` as the last.
  void write(RunWriter& writer, const Statistics& latest) const;
  void serialise(Archive& archive);

 private:
  Vector times_, losses_, steps_;
  Index count_ = 0;
  Index stride_ = 1;
};

}  // namespace rhoflow
