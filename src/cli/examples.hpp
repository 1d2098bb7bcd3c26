#pragma once

#include <string_view>
#include <vector>

namespace rhoflow::cli {

struct Example {
  std::string_view name;
  std::string_view text;  ///< A run file, whose first line is a comment that describes it.
};

/// The files of examples/, embedded by the build.
extern const std::vector<Example> examples;

}  // namespace rhoflow::cli
