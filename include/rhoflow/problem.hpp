#pragma once

#include <optional>

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/flow.hpp"
#include "rhoflow/particles.hpp"

namespace rhoflow {

/// Opaque: only the library makes one.
struct Orbits;

/// The two-layer network's flow: its data, where it starts, and its law of motion.
struct Problem : Data {
  Particles start;
  Flow flow;
  /// Set in a limit that uses the symmetry of the population. Each particle then stands for an orbit of
  /// neurons, and it and the data are in the coordinates (u, s) of docs/methods/symmetry.md.
  std::shared_ptr<const Orbits> orbits{};

  Index dim() const { return start.dim(); }
  /// The units of this problem, from its data and its rates.
  Scales scales() const;
};

/// Reads or generates the data and the start, and fills in the keys whose defaults depend on them. With
/// `ranks`, the start is this rank's shard. Throws InputError.
Problem make_problem(Config& config, const Notes& notes = {}, const Communicator* ranks = nullptr);

}  // namespace rhoflow
