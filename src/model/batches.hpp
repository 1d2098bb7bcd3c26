#pragma once

#include <vector>

#include "data/generated.hpp"
#include "rhoflow/data.hpp"
#include "solvers/solver_settings.hpp"

namespace rhoflow {

/// The settings of `config`, with the batches' defaults settled. Refuses batches
/// that the data cannot supply.
SolverSettings solver_settings(const Config& config, const Data& data);

/// The rows of each step, which depend on nothing but the seed and the step's number.
class Batches {
 public:
  /// The data must outlive it.
  Batches(const Data& data, Training training)
      : data_(data), training_(std::move(training)), generator_(training_.data, data) {}

  Sample of_step(Index step);

 private:
  Index shuffled_row(Index place);

  const Data& data_;
  Training training_;
  RowGenerator generator_;
  Index epoch_ = -1;  ///< The pass through the rows whose order is at hand.
  std::vector<Index> order_;
};

}  // namespace rhoflow
