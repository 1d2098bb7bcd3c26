#pragma once

#include "model/model.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Reconciles the user's observables in `config` with those stored in `earlier`, which is being resumed. One
/// that is stored but no longer given keeps its values, and is NaN in new frames. Throws InputError if one of
/// the same name does not reproduce the stored values.
void keep_observables(Config& config, const RunFile& earlier, const Model& model, const Notes& notes);

}  // namespace rhoflow
