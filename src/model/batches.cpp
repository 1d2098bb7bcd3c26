#include "model/batches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/generated_keys.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "data/encoding.hpp"
#include "loss/loss.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

Training settle_training(const Config& config, const Data& data) {
  constexpr Index usual_batch = 32, batch_copies = 4;
  const Config::Stepping& keys = config.solver;
  Training training{.seed = config.seed,
                    .data = config.data,
                    .classifies = loss_function(loss_named(config.flow.loss)).classifies,
                    .momentum = find_option("solver.momentum").applies(config) ? keys.momentum : 0,
                    .beta1 = keys.beta1,
                    .beta2 = keys.beta2,
                    .epsilon = keys.epsilon,
                    .schedule = keys.schedule,
                    .temperature_schedule = config.flow.temperature_schedule};
  const bool asks_for_batches = keys.batch || !keys.sampling.empty();
  const Method& method = method_named(keys.method);
  if (!method.takes_batches || (method.has_moments && !asks_for_batches)) return training;

  training.sampling = keys.sampling.empty() ? (data.is_population() ? "fresh" : "shuffle") : keys.sampling;
  const Index most = training.sampling == "shuffle" ? data.train->size() : max_rows;
  training.batch = keys.batch.value_or(std::min(usual_batch, most));
  if (training.batch > most) {
    refuse(config, "solver.batch",
           fmt::format("solver.batch is {}, and there are only {} rows to shuffle", training.batch, most));
  }
  if (training.sampling == "fresh" && !data.teacher && labeller_of(config.data) == Labeller::teacher) {
    refuse(config, "solver.sampling", "solver.sampling = \"fresh\" needs a teacher to label the rows");
  }
  require_memory(product(training.batch, data.input_dim() + 2, batch_copies, sizeof(double)), "a batch",
                 "lower solver.batch");
  training.data.dim = data.input_dim() - (data.encoding.bias ? 1 : 0);
  return training;
}

}  // namespace

SolverSettings solver_settings(const Config& config, const Data& data) {
  const Config::Stepping& keys = config.solver;
  return {.method = keys.method,
          .tolerance = keys.tolerance,
          .step = keys.step.value_or(0),
          .stationary_tolerance = config.until_stationary() ? keys.stationary_tolerance : 0,
          .training = settle_training(config, data),
          .until = keys.until};
}

Sample Batches::of_step(Index step) {
  if (training_.sampling == "fresh") {
    // They follow the run's seed, not the data's.
    Sample fresh = generator_.rows(training_.batch,
                                   {training_.seed, Purpose::fresh_inputs, Purpose::fresh_labels, step});
    if (training_.classifies)
      take_classes(fresh, training_.data, data_.encoding.classes, data_.encoding.outputs());
    encode(fresh, data_.encoding);
    return fresh;
  }
  const bool shuffles = training_.sampling == "shuffle";
  const auto size = static_cast<std::uint64_t>(data_.train->size());
  Random random(training_.seed, Purpose::batches, step);
  std::vector<Index> rows(training_.batch);
  for (Index k = 0; k < training_.batch; ++k) {
    rows[k] = shuffles ? shuffled_row(step * training_.batch + k) : static_cast<Index>(random.bits() % size);
  }
  return subset(*data_.train, rows);
}

// A batch runs on into the next pass, so that all are of one size and every row has the same weight.
Index Batches::shuffled_row(Index place) {
  const Index size = data_.train->size();
  if (place / size != epoch_) {
    epoch_ = place / size;
    order_ = random_order(size, size, Random(training_.seed, Purpose::batches, epoch_));
  }
  return order_[place % size];
}

}  // namespace rhoflow
