#include "checks/accuracy_check.hpp"

#include <fmt/format.h>

#include "rhoflow/accuracy.hpp"

namespace rhoflow {

Finding check_accuracy(const RunFile& file) {
  const Accuracy run = read_accuracy(file);
  Finding finding;
  finding.obstacle = "the run did not measure its error";
  for (Index frame = 0; frame < file.frames(); ++frame) {
    if (std::isnan(run.errors[frame])) continue;
    finding.offer(run.errors[frame], run.bound,
                  fmt::format("the measured error of {} at t = {:g}", run.subject, file.times()[frame]));
  }
  if (file.status() == Status::inexact) finding.objection = "the run ended as inexact";
  if (finding.holds() || !file.has("/solver/reliable_until")) return finding;
  const Vector until = file.values("/solver/reliable_until");
  if (until.size() != 1) file.damaged("/solver/reliable_until");
  if (!std::isnan(until[0])) finding.note = fmt::format("/solver/reliable_until is t = {:g}", until[0]);
  return finding;
}

std::string obstacle_to_exact_flow(const RunFile& file) {
  if (!file.config().has_fixed_step()) return "";
  return file.text("/solver/method") + " takes fixed steps, so nothing bounds its error";
}

}  // namespace rhoflow
