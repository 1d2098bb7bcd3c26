#pragma once

#include "model/model.hpp"
#include "rhoflow/run.hpp"

// The tolerance of a run that asks for none.
namespace rhoflow {

/// Takes the model's default, tightened a digit at a time for as long as a trial shows the run to be cheap.
/// Notes a tolerance that ends up looser than the usual one.
void settle_tolerance(Config& config, const Model& model, const Monitor& monitor);

/// Takes the tolerance of the run that `config` is to continue, if that may have been its default.
void keep_default_tolerance(Config& config, const RunFile& earlier, const Communicator& ranks);

}  // namespace rhoflow
