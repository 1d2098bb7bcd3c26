// The two-layer network, read back from its run file.
#include <fmt/format.h>

#include <algorithm>

#include "models/two_layer/measure/orbits.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

Particles RunFile::particles(Index frame) const {
  if (has("/network/kind")) {
    throw InputError(fmt::format("{}: this needs a run of two layers, and it holds a {}", path().string(),
                                 text("/network/kind")));
  }
  if (frame < 0 || frame >= frames()) {
    throw InputError(fmt::format("{}: there is no frame {}; it has {}", path().string(), frame, frames()));
  }
  const std::vector<Index> lengths = shape("/measure/inner");
  if (lengths.size() != 3 || std::ranges::min(lengths) < 1 ||
      shape("/measure/outer") != std::vector{lengths[0], lengths[1]} ||
      shape("/measure/mass") != std::vector{lengths[1]}) {
    damaged("/measure");
  }
  const auto [first, count] = own_slice(*ranks_, lengths[1]);
  const Vector inner = part("/measure/inner", frame, first, count);
  Particles own = blank_shard(*ranks_, lengths[1], lengths[2]);
  own.weights() << inner, part("/measure/outer", frame, first, count);
  own.mass() = part("/measure/mass", std::nullopt, first, count);
  return own;
}

Problem RunFile::problem() const {
  Problem problem{data(), particles(0), make_flow(config())};
  if (has("/orbits")) {
    Orbits orbits = read_orbits(*this, problem);
    if (problem.dim() != orbits.points.cols()) damaged("/measure");
    problem = problem_of_orbits(std::move(orbits), std::move(problem.start), problem.flow);
  }
  if (problem.dim() != problem.input_dim() || !(problem.start.mass().array() > 0).all()) damaged("/measure");
  return problem;
}

}  // namespace rhoflow
