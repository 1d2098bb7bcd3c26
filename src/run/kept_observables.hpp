#pragma once

#include "model/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// For a run that goes on from `earlier`. An observable of the file that `config` lacks keeps its values, and
/// is NaN in later frames. Throws InputError for one that `config` has with other values.
void keep_observables(Config& config, const RunFile& earlier, const Model& model, const Notes& notes);

}  // namespace rhoflow
