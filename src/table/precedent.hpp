#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// The layout of a run's training file. It says which columns of a later file are wanted, and resolves that
/// file's ambiguities. Clear evidence in the later file wins, since another program may have saved it.
struct Precedent {
  std::vector<std::string> inputs;
  std::string target{};                 ///< Empty if it was in a file of its own.
  bool named = true;                    ///< Otherwise the names are positions in the training file.
  std::optional<Index> target_place{};  ///< Among the columns that were read.
  std::vector<std::string> ignored{};
  bool declared_headerless = false;
  std::string delimiter{}, decimal{};  ///< As the keys spell them; empty if it showed none.
  Index skip_lines = 0;

  /// The positions of the columns that were not inputs, if the training file had no header.
  std::vector<std::string> other_positions() const;
  /// Whether columns with these names are matched by name. Not if they are 0, 1, 2, ..., as pandas calls
  /// unnamed columns.
  bool goes_by(const std::vector<std::string>& names) const;
  /// Whether the cells of a line name every input.
  bool is_named_by(const std::vector<std::string>& cells) const;
};

}  // namespace rhoflow
