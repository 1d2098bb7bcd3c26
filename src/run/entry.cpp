#include "run/entry.hpp"

#include "rhoflow/errors.hpp"

namespace rhoflow {

void refuse_existing(const std::filesystem::path& output, Existing existing) {
  std::error_code unreadable;
  if (existing == Existing::refuse && std::filesystem::exists(output, unreadable)) {
    throw InputError(output.string() +
                     ": it exists; replace it with --force, or go on with it with --continue");
  }
}

void describe_in_keys(const Problem& problem, Config& config) {
  if (config.is_population() == problem.train.has_value()) {
    throw InputError("data.samples must be inf if, and only if, the problem has no training rows");
  }
  if (config.is_population()) config.data.noise = problem.noise;
  config.flow.weight_decay = problem.flow.weight_decay;
  config.flow.train = problem.flow.trains_both() ? "both" : (problem.flow.trains_inner ? "inner" : "outer");
}

}  // namespace rhoflow
