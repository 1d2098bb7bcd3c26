#include "commands/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "store/methods.hpp"
#include "store/writer_lock.hpp"

namespace rhoflow {
namespace {

SummaryGroup last_values(const RunFile& file, SummaryGroup group, std::string_view prefix = "") {
  const std::string path = "/" + group.name;
  if (!file.has(path)) return group;
  for (const std::string& name : file.members(path)) {
    // Names with a dot are the axes of observed arrays.
    if (!name.starts_with(prefix) || name.find('.') != std::string::npos) continue;
    const Vector last = file.slab(fmt::format("{}/{}", path, name), file.frames() - 1);
    if (last.size() == 1) group.values.emplace_back(name, last[0]);
  }
  return group;
}

// Only the losses have their own error bars. Other values are printed to the digits that f's error leaves.
std::string lines_of(const SummaryGroup& group, const RunFile& file, double error) {
  const int digits = error > 0 ? static_cast<int>(std::clamp(-std::log10(error), 1.0, 9.0)) : 9;
  std::string text = group.values.empty() ? "" : fmt::format("\n{}\n", group.title);
  for (const auto& [name, value] : group.values) {
    if (std::isnan(value)) continue;
    const bool is_loss = name == "loss" || name == "objective" || name == "test_loss";
    const bool is_count = name.starts_with("rank") || name == "directions";
    text +=
        fmt::format("  {:<22}{}\n", name,
                    is_loss ? reliable_digits(file, name)
                            : fmt::format("{:.{}g}", value, is_count ? 9 : (name == "error" ? 2 : digits)));
  }
  return text;
}

}  // namespace

std::vector<SummaryGroup> summary_groups(const RunFile& file) {
  return {last_values(file, {"diagnostics", fmt::format("Diagnostics at t = {:g}", file.times().maxCoeff())}),
          last_values(file, {"classification", "Classification"}),
          last_values(file, {"stationarity", "Stationarity"}),
          last_values(file, {"field", "Field"}, "max_"),
          last_values(file, {"representation", "Representation"}),
          last_values(file, {"observed", "Observed"})};
}

std::string stop_reason(const RunFile& file) {
  if (file.status() != Status::running) return file.text("/solver/reason");
  return WriterLock::is_held(output_target(file.path())) ? "in progress" : "its process is gone; resume it";
}

std::string summarise(const RunFile& file) {
  const auto count = [&](const char* dataset) {
    return std::llround(file.slab(dataset, file.frames() - 1)[0]);
  };
  const Accuracy accuracy = read_accuracy(file);
  std::string text =
      fmt::format("{}: {}\n{}\nsolver {}: {} steps, {} evaluations, {} frames\n{}\n", name(file.status()),
                  stop_reason(file), describe(*load_model(file)), methods_of(file).last,
                  count("/solver/steps"), count("/solver/evaluations"), file.frames(), accuracy.describe());
  for (const SummaryGroup& group : summary_groups(file))
    text += lines_of(group, file, accuracy.largest_error());
  return text;
}

std::string summarise(const LimitSummary& summary) {
  return fmt::format("{}: {}\nthe infinite-width limit\n{}", name(summary.status), summary.reason,
                     table_of_levels(summary));
}

std::string table_of_levels(const LimitSummary& summary) {
  // Down to the second digit of the bar.
  const double places =
      std::floor(std::log10(std::abs(summary.loss))) - std::floor(std::log10(summary.loss_error));
  const int digits = std::isfinite(places) ? static_cast<int>(std::clamp(places + 2, 2.0, 12.0)) : 12;
  std::string loss = fmt::format("  loss {:.{}g} ± {:.2g} at {}\n", summary.loss, digits, summary.loss_error,
                                 std::isinf(summary.time) ? "rest" : fmt::format("t = {:g}", summary.time));
  for (const std::string& remark : summary.remarks) loss += fmt::format("  {}\n", remark);
  // A closed form has no widths.
  if (!summary.levels.empty() && summary.levels.back().width == 0) return loss;
  std::string text = fmt::format("{:>10}{:>12}{:>11}{:>11}{:>11}{:>11}{:>11}{:>10}\n", "width", "replicates",
                                 "tolerance", "error", "scatter", "bias", "stepping", "seconds");
  for (const LimitLevel& level : summary.levels) {
    text += fmt::format("{:>10}{:>12}{:>11.1e}{:>11.2e}{:>11.2e}{:>11.2e}{:>11.2e}{:>10.2f}\n", level.width,
                        level.replicates, level.tolerance, level.error, level.scatter, level.bias,
                        level.stepping, level.seconds);
  }
  if (std::isfinite(summary.rate)) text += fmt::format("  the error falls as width^{:.2f}\n", -summary.rate);
  return text + loss;
}

std::string summarise(const Verification& result) {
  constexpr std::string_view row = "{:<{}}{:<11}{:<11}{}\n";
  std::size_t width = 13;
  for (const Check& check : result.checks) width = std::max(width, check.name.size() + 2);
  std::string text = fmt::format(row, "check", width, "value", "threshold", "verdict");
  for (const Check& check : result.checks) {
    std::string verdict(name(check.status));
    if (!check.reason.empty()) verdict += ": " + check.reason;
    if (!check.note.empty()) verdict += " (" + check.note + ")";
    text += fmt::format(row, check.name, width, cell(check.value, 2), cell(check.threshold, 2), verdict);
  }
  if (result.curvature) text += fmt::format("\n{}\n", result.curvature->conclusion());
  if (std::isnan(result.peak.value)) return text + fmt::format("\n{}\n", result.conclusion);
  return text + fmt::format("\nAt t = {:g} the largest |Φ| on the unit sphere is {}{:.7g}.\n{}\n",
                            result.time, result.peak.is_exact ? "" : "at least ", result.peak.value,
                            result.conclusion);
}

std::string summarise(const Curvature& found) {
  constexpr std::string_view row = "{:<18}{}\n";
  std::string text =
      fmt::format("At t = {:g} the Hessian of J has {} eigenvalue{}. These are good to {:.1g}.\n\n",
                  found.time, found.directions, found.directions == 1 ? "" : "s", found.error);
  text += fmt::format(row, "least", "greatest");
  for (Index k = 0; k < found.least.size(); ++k)
    text += fmt::format(row, cell(found.least[k], 8), cell(found.greatest[k], 8));
  return text + fmt::format("\n{}\n", found.conclusion());
}

std::string cell(double value, int digits) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}g}", value, digits);
}

}  // namespace rhoflow
