#pragma once

#include <functional>
#include <optional>

#include "model/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Throws InputError if a finite `time` is asked of a Gibbs state, whose file has only the frame t = ∞.
void refuse_time_before_rest(const OutputFile& file, std::optional<double> time);

struct TimedWeights {
  double time = 0;
  Vector weights;
};

/// A run's weights at `time`, by default its end. Between frames they come from integrating on from the frame
/// before. Throws InputError for a time outside the run.
TimedWeights weights_at(const RunFile& file, const Model& model, std::optional<double> time);

/// Visits each replicate of a limit's stored measure, with its weights at `time`, or its final weights if it
/// came to rest earlier.
void for_each_replicate(const OutputFile& limit, double time,
                        const std::function<void(const Model&, Vector weights)>& visit);

}  // namespace rhoflow
