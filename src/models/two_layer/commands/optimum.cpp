// `optimum`: from the keys to the search, and from its network to a run file.
#include "rhoflow/optimum.hpp"

#include <fmt/format.h>

#include "config/array_keys.hpp"
#include "config/conflicts.hpp"
#include "models/two_layer/optimum/search.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/in_memory.hpp"
#include "run/entry.hpp"
#include "run/same_run.hpp"
#include "store/stored_arrays.hpp"
#include "support/parallel.hpp"
#include "support/parameter.hpp"
#include "table/held_array.hpp"

namespace rhoflow {
namespace {

// The keys of a run that starts from this network and ends at once. The file holds it as an array.
Config starting_from(Config config, const Particles& network) {
  const Config defaults;
  config.particles = defaults.particles;
  config.solver = defaults.solver;
  config.solver.until = 0;
  config.output.times.clear();
  std::erase_if(config.origins, [](const auto& origin) {
    return origin.first.starts_with("particles.") || origin.first.starts_with("solver.");
  });
  Matrix table(network.count(), network.dim() + 2);
  table << network.inner(), network.outer(), network.mass();
  HeldArray array{table.reshaped<Eigen::RowMajor>(), {table.rows(), table.cols()}};
  for (Index k = 1; k <= network.dim(); ++k) array.names.push_back(fmt::format("inner_{}", k));
  array.names.insert(array.names.end(), {"outer", "mass"});
  config.particles.file = array_key("particles.file")->name;
  config.data.arrays[config.particles.file] = std::make_shared<const HeldArray>(std::move(array));
  return config;
}

}  // namespace

Optimum optimum(Config config, const OptimumOptions& options) {
  constexpr double least_gap = 1e-12;
  const Stopwatch clock;
  if (!(options.gap >= least_gap && options.gap < 1)) {
    throw InputError(fmt::format("{} must be at least {:g} and under 1, not {:g}", parameter("gap"),
                                 least_gap, options.gap));
  }
  refuse_conflicts(config, Command::optimum);
  hold_stored_arrays(config);
  if (options.output) {
    refuse_to_overwrite_inputs(config, output_target(*options.output));
    refuse_to_replace(output_target(*options.output), options.replace);
    // A folder that cannot be written is found before the work, and not after it.
    const WriterLock lock(output_target(*options.output));
  }
  std::optional<double> max_seconds;
  if (std::isfinite(config.solver.max_seconds) || config.origins.contains("solver.max_seconds"))
    max_seconds = config.solver.max_seconds;

  Optimum best;
  Particles network;
  try {
    const CancelScope scope(options.stop);
    Config settled = config;
    const Problem problem = make_problem(settled, options.note);
    config.data.bias = problem.encoding.bias;
    best = seek_optimum(problem, options, max_seconds, clock, network);
  } catch (const Cancelled&) {
    return {{}, Status::interrupted, "nothing was written: stopped on request"};
  }
  best.run = run_in_memory(starting_from(std::move(config), network)).file;
  if (!options.output) return best;
  save(best.run.value(), *options.output, options.replace);
  best.run.emplace(*options.output);
  return best;
}

}  // namespace rhoflow
