#pragma once

#include <string>

#include "models/own/calls.hpp"
#include "record/layout.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow::own {

/// What a file knows of a caller's model in place of its code: a name, and its values at a few particles.
struct Identity {
  std::string name;
  Matrix probes;     ///< Some particles of a start.
  Matrix signature;  ///< The model's values at and around them, with a row for each distance.
  bool has_kinks = false;

  /// Calls the model at and around some of these particles.
  Identity(const Calls& calls, const Data& data, const Matrix& start);
  explicit Identity(const OutputFile& file);

  /// It must outlive the layout.
  void declare(Layout& layout) const;
};

/// Throws InputError unless `file.own()` has the model that made the file.
void require_same(const OutputFile& file);

/// The refusal of work that needs the model of this name.
InputError needs_model(const std::string& place, const std::string& name);

}  // namespace rhoflow::own
