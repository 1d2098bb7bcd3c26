#include "models/two_layer/commands/regress.hpp"

#include <fmt/format.h>

#include "config/conflicts.hpp"
#include "config/limit_kind.hpp"
#include "models/two_layer/analysis/regression.hpp"
#include "rhoflow/errors.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

double ridge_of(const RunFile& file, const Flow& flow, const PredictOptions& options) {
  if (options.method != "ridge") return 0;
  if (options.ridge || flow.weight_decay > 0) return options.ridge.value_or(flow.weight_decay);
  throw InputError(fmt::format("{}: the run has no weight decay; use {}, or give {}", file.path().string(),
                               parameter("method", "ridgeless"), parameter("ridge")));
}

}  // namespace

Prediction regress(const RunFile& file, Snapshot& snapshot, const Matrix& inputs,
                   const PredictOptions& options) {
  const Flow& flow = snapshot.problem().flow;
  refuse_conflicts(for_likeliest_command(file.config()), Command::regress);
  const double ridge = ridge_of(file, flow, options), cutoff = options.cutoff.value_or(default_cutoff);
  const Kernel kernel = learned_kernel(flow);
  const Regression regression(snapshot, kernel);
  return {.values = evaluate(snapshot, regression.fit(ridge, cutoff), inputs),
          .kernel = std::string(name(kernel)),
          .rank = regression.rank(cutoff),
          .cutoff = cutoff};
}

}  // namespace rhoflow
