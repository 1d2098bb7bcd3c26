#pragma once

#include <string_view>
#include <vector>

namespace rhoflow::cli {

struct Example {
  std::string_view name;
  std::string_view text;
};

/// The run files of examples/ and examples/deep/, embedded by the build and named without their extension.
/// The first line of each is a comment that describes it.
extern const std::vector<Example> examples;

/// The tables that those read, under their whole file names.
extern const std::vector<Example> example_tables;

}  // namespace rhoflow::cli
