#pragma once

#include <string>

#include "record/layout.hpp"
#include "rhoflow/run_file.hpp"
#include "support/precision.hpp"

namespace rhoflow {

class RunWriter;

/// The solver methods and the precision that made a file's frames.
struct Methods {
  std::string last;
  std::string earlier{};  ///< Another that made some, and does not keep the balance; or empty.
  Precision precision = Precision::full;

  /// Whether the balance law holds to rounding. A method cannot restore a balance that an earlier one lost.
  bool keep_balance() const;

  static void declare(Layout& layout);
  void write(RunWriter& writer) const;
};

Methods methods_of(const OutputFile& file);

}  // namespace rhoflow
