#pragma once

#include <string>
#include <vector>

#include "rhoflow/sweep.hpp"

namespace rhoflow {

struct GridPoint {
  std::vector<std::string> values;
  Config config;
  /// Its keys and values, made safe. It does not depend on the other points, so a grid can grow.
  std::string file_name;
};

/// Every combination of the axes' values, the last axis fastest. Throws InputError for any that is not valid.
/// If `config` seeks a limit so does each point, unless the axes list the width inf: then only those points
/// do.
std::vector<GridPoint> make_grid(const Config& config, const std::vector<SweepAxis>& axes);

}  // namespace rhoflow
