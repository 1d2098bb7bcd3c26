#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rhoflow/problem.hpp"

namespace rhoflow {

/// A problem's rows in the user's units, before they are encoded.
struct Source {
  std::optional<Sample> train, test;
  std::vector<std::string> columns;
  std::string target;
  bool is_table = false;  ///< Tables get a bias by default.
  bool is_byte_images = false;
};

}  // namespace rhoflow
