#include "rhoflow/verify.hpp"

#include "cli/report.hpp"
#include "cli/theory.hpp"

namespace rhoflow::cli {
namespace {

Json to_json(const Verification& result) {
  Json checks = Json::array();
  for (const Check& check : result.checks) {
    Json entry{{"name", check.name},
               {"status", name(check.status)},
               {"value", check.value},
               {"threshold", check.threshold}};
    if (!check.reason.empty()) entry["reason"] = check.reason;
    if (!check.note.empty()) entry["note"] = check.note;
    checks.push_back(entry);
  }
  const Peak& peak = result.peak;
  return {{"checks", checks},
          {"passed", result.passed()},
          {"time", result.time},
          {"potential",
           {{"max", peak.value},
            {"direction", std::vector(peak.direction.begin(), peak.direction.end())},
            {"exact", peak.is_exact},
            {"global_minimum", result.is_global_minimum ? Json(*result.is_global_minimum) : Json()},
            {"conclusion", result.conclusion}}}};
}

void print_table(const Verification& result) {
  constexpr std::string_view row = "{:<13}{:<11}{:<11}{}\n";
  fmt::print(row, "check", "value", "threshold", "verdict");
  for (const Check& check : result.checks) {
    std::string verdict(name(check.status));
    if (!check.reason.empty()) verdict += ": " + check.reason;
    if (!check.note.empty()) verdict += " (" + check.note + ")";
    fmt::print(row, check.name, cell(check.value, 2), cell(check.threshold, 2), verdict);
  }
  if (std::isnan(result.peak.value)) return fmt::print("\n{}\n", result.conclusion);
  fmt::print("\nAt t = {:g} the largest |Φ| on the unit sphere is {}{:.7g}.\n{}\n", result.time,
             result.peak.is_exact ? "" : "at least ", result.peak.value, result.conclusion);
}

}  // namespace

int verify_command(const VerifyArguments& arguments) {
  const Verification result = verify(RunFile(arguments.file), arguments.required);
  arguments.json ? print_json(to_json(result)) : print_table(result);
  return result.passed() ? done : check_failed;
}

}  // namespace rhoflow::cli
