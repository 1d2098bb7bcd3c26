#pragma once

#include "models/deep/setup.hpp"

namespace rhoflow::deep {

/// The general method that `settings` names, on a deep network's flow. The setup must outlive it.
std::unique_ptr<Stepper> make_solver(const Setup& setup, const SolverSettings& settings,
                                     const Vector& weights, const Statistics& from = {});

/// The most memory that a run of this network takes on a GPU: its states, its tapes and the rows.
double device_bytes(const Shape& shape, const Data& data, bool has_companion = false);

/// The setup must outlive them.
std::unique_ptr<RestCriteria> rest_criteria(const Setup& setup);

}  // namespace rhoflow::deep
