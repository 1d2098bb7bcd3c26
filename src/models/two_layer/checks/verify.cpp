#include "models/two_layer/checks/verify.hpp"

#include <algorithm>
#include <map>

#include "checks/accuracy_check.hpp"
#include "checks/judge.hpp"
#include "checks/stored_check.hpp"
#include "models/two_layer/analysis/frame.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "models/two_layer/checks/conclusion.hpp"
#include "models/two_layer/checks/path_checks.hpp"
#include "models/two_layer/checks/rest_checks.hpp"
#include "models/two_layer/checks/thermal_checks.hpp"
#include "models/two_layer/observers/observer.hpp"

namespace rhoflow {
namespace {

std::vector<std::string> check_names() {
  return {"accuracy",   "balance",    "signs",    "descent", "dissipation",   "rate",  "order",
          "stationary", "projection", "residual", "ridge",   "equipartition", "gibbs", "stored"};
}

}  // namespace

Verification verify_particles(const RunFile& file, Workspace& workspace,
                              const std::vector<std::string>& required) {
  require_known(required, check_names());
  const Problem& problem = workspace.problem;
  if (!problem.start.weights().allFinite()) file.damaged("/measure");
  RunProperties run = properties_of(file, problem);
  PathChecks path(problem, run);
  StoredCheck stored(file, observe_particles(workspace, file.config()), run.scales);
  std::optional<StoredFrame> frame;
  for (Index index = 0; index < file.frames(); ++index) {
    frame.emplace(file, index, workspace);
    path.add(frame->snapshot, index);
    stored.add(frame->particles.weights(), index);
  }

  Snapshot& last = frame->snapshot;
  const ThermalChecks thermal(file, last, run);
  const std::map<std::string, Finding> findings{{"accuracy", check_accuracy(file)},
                                                {"balance", path.balance},
                                                {"signs", path.signs},
                                                {"descent", path.descent},
                                                {"dissipation", path.dissipation},
                                                {"rate", path.rate},
                                                {"order", path.order},
                                                {"stationary", check_stationary(last, run)},
                                                {"projection", check_projection(last, run)},
                                                {"residual", check_residual(last, run)},
                                                {"ridge", check_ridge(last, run)},
                                                {"equipartition", thermal.equipartition},
                                                {"gibbs", thermal.gibbs},
                                                {"stored", stored.finding()}};
  run.is_at_rest = findings.at("stationary").holds();

  Verification result;
  for (const std::string& name : check_names()) {
    const bool is_thermal = name == "equipartition" || name == "gibbs";
    if (is_thermal && run.flow.temperature == 0 && std::ranges::count(required, name) == 0) continue;
    result.checks.push_back(judge(name, findings.at(name), unmet_hypothesis(name, run), required));
  }
  result.time = last.time();
  result.peak = find_peak(last, thorough_search);
  conclude(result, last, run);
  return result;
}

}  // namespace rhoflow
