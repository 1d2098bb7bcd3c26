#pragma once

#include <string>
#include <vector>

#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// The observables that a run or a limit has recorded. The axes of arrays lie beside them, with a dot in
/// their names.
inline std::vector<std::string> observed_names(const OutputFile& file) {
  std::vector<std::string> names =
      file.has("/observed") ? file.members("/observed") : std::vector<std::string>();
  std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
  return names;
}

}  // namespace rhoflow
