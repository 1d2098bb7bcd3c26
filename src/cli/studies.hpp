#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace rhoflow::cli {

struct LimitArguments : RunArguments {
  double accuracy = 0;
};
int limit_command(const LimitArguments& arguments);

/// `info` for a file that has /limit.
int limit_info_command(const InfoArguments& arguments);

struct OptimumArguments : RunArguments {
  double gap = 1e-6;
  bool json = false;
};
int optimum_command(const OptimumArguments& arguments);

struct SweepArguments : RunArguments {
  std::vector<std::string> axes;
  std::optional<double> accuracy;  ///< Given with --limit, and only then.
};
int sweep_command(const SweepArguments& arguments);

}  // namespace rhoflow::cli
