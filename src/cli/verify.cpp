#include "rhoflow/verify.hpp"

#include "cli/curvature.hpp"
#include "cli/report.hpp"
#include "cli/theory.hpp"
#include "commands/summary.hpp"
#include "rhoflow/limit.hpp"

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
          {"curvature", result.curvature ? cli::to_json(*result.curvature) : Json()},
          {"potential",
           {{"max", peak.value},
            {"direction", std::vector(peak.direction.begin(), peak.direction.end())},
            {"exact", peak.is_exact},
            {"global_minimum", result.is_global_minimum ? Json(*result.is_global_minimum) : Json()},
            {"excess", result.excess},
            {"conclusion", result.conclusion}}}};
}

}  // namespace

int verify_command(const VerifyArguments& arguments) {
  const OutputFile file(arguments.file);
  const Verification result =
      file.has("/limit") ? verify_limit(file, arguments.required) : verify(RunFile(file), arguments.required);
  arguments.json ? print_json(to_json(result)) : fmt::print("{}", summarise(result));
  return result.passed() ? done : check_failed;
}

}  // namespace rhoflow::cli
