#include "rhoflow/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "theory/frame.hpp"
#include "theory/peak.hpp"
#include "theory/verify/path_checks.hpp"
#include "theory/verify/rest_checks.hpp"
#include "theory/verify/stored_check.hpp"

namespace rhoflow {
namespace {

std::vector<std::string> check_names() {
  return {"balance",    "signs",      "descent",  "dissipation", "rate",  "order",
          "stationary", "projection", "residual", "ridge",       "stored"};
}

void require_known(const std::vector<std::string>& required) {
  const std::vector<std::string> known = check_names();
  for (const std::string& name : required) {
    if (std::ranges::find(known, name) != known.end()) continue;
    throw InputError(
        fmt::format("no check is named {}; did you mean {}?", quote(name), nearest(name, known)));
  }
}

Check judge(const std::string& name, const Finding& finding, const Circumstances& run, bool is_required) {
  Check check{
      .name = name, .value = finding.value, .reason = unmet_hypothesis(name, run), .note = finding.note};
  if (check.reason.empty() && !finding.is_measured()) {
    check.reason = finding.obstacle.empty() ? "there is nothing to measure" : finding.obstacle;
  }
  if (check.reason.empty()) {
    check.threshold = finding.threshold;
    check.status = finding.holds() ? Verdict::pass : Verdict::fail;
    if (!finding.holds()) check.reason = finding.subject + " is over the threshold";
  } else if (is_required) {
    check.status = Verdict::fail;
    check.reason = "it is required, but " + check.reason;
  }
  return check;
}

// Over all widths J is convex in the signed measure, and a new particle at e lowers it if |Φ(e)| > κ.
void conclude(Verification& result, const Circumstances& run) {
  const double decay = run.flow.weight_decay;
  // What is left of the motion at rest blurs Φ.
  const double margin = 100 * run.stationary_tolerance * run.scales.target * run.scales.input;
  const std::string bound = fmt::format("κ = {:g} by more than {:.2g}", decay, margin);
  if (!run.flow.trains_both()) {
    result.conclusion = "With a layer frozen, this says nothing about the minimum.";
  } else if (!run.flow.activation.is_relu()) {
    result.conclusion =
        "The activation is not homogeneous, so Φ on the unit sphere says nothing about the minimum.";
  } else if (run.flow.temperature > 0 || run.flow.path_penalty > 0) {
    result.conclusion = "With a temperature or a path penalty, this says nothing about the minimum.";
  } else if (run.flow.loss == Loss::logistic && decay == 0) {
    result.conclusion = "Without weight decay the logistic loss may have no minimum.";
  } else if (result.peak.value > decay + margin) {
    result.is_global_minimum = false;
    result.conclusion = fmt::format(
        "It exceeds κ = {:g}, so a particle in that direction would lower J: this is not a global minimum.",
        decay);
  } else if (!run.is_at_rest) {
    result.conclusion = fmt::format("It does not exceed {}, but the frame is not stationary.", bound);
  } else if (result.peak.is_exact) {
    result.is_global_minimum = true;
    result.conclusion = fmt::format(
        "No direction exceeds {}: to that accuracy, this is a global minimum over all widths.", bound);
  } else {
    result.conclusion =
        fmt::format("No direction found exceeds {}, which suggests a global minimum but proves none.", bound);
  }
}

}  // namespace

std::string_view name(Verdict verdict) {
  return std::array{"pass", "fail", "skipped"}[static_cast<std::size_t>(verdict)];
}

bool Verification::passed() const {
  return std::ranges::none_of(checks, [](const Check& check) { return check.status == Verdict::fail; });
}

Verification verify(const RunFile& file, const std::vector<std::string>& required) {
  require_known(required);
  const Problem problem = file.problem();
  if (!problem.start.weights().allFinite()) file.damaged("/measure");
  Circumstances run = circumstances_of(file, problem);
  Instruments instruments(problem);
  PathChecks path(problem, run);
  StoredCheck stored(file, instruments);
  std::optional<StoredFrame> frame;
  for (Index index = 0; index < file.frames(); ++index) {
    frame.emplace(file, index, instruments);
    path.add(frame->snapshot);
    stored.add(frame->snapshot, index);
  }

  Snapshot& last = frame->snapshot;
  const std::map<std::string, Finding> findings{{"balance", path.balance},
                                                {"signs", path.signs},
                                                {"descent", path.descent},
                                                {"dissipation", path.dissipation},
                                                {"rate", path.rate},
                                                {"order", path.order},
                                                {"stationary", check_stationary(last, run)},
                                                {"projection", check_projection(last, run)},
                                                {"residual", check_residual(last, run)},
                                                {"ridge", check_ridge(last, run)},
                                                {"stored", stored.finding()}};
  run.is_at_rest = findings.at("stationary").holds();

  Verification result;
  for (const std::string& name : check_names()) {
    result.checks.push_back(judge(name, findings.at(name), run, std::ranges::count(required, name) > 0));
  }
  result.time = last.time();
  result.peak = find_peak(last, thorough_search);
  conclude(result, run);
  return result;
}

}  // namespace rhoflow
