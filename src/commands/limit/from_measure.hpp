#pragma once

#include <functional>

#include "commands/limit/parts.hpp"
#include "model/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Something that is linear in the measure, such as f or a kernel, for one network.
using Functional = std::function<Vector(const Model&, const Vector& weights)>;

/// Its mean over the replicates of a limit's stored measure at `time`, and the 95% half-width that their
/// scatter gives. Between frames each is integrated on from the frame before.
Estimate over_replicates(const OutputFile& limit, double time, const Functional& functional);

/// The time that was asked for, by default the end. Throws InputError if it lies outside the limit.
double time_in_limit(const OutputFile& limit, std::optional<double> time);

/// f from the stored measure, at inputs in the flow's units.
Estimate function_of_measure(const OutputFile& limit, double time, const Matrix& inputs);

}  // namespace rhoflow
