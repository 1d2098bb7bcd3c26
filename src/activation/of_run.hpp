#pragma once

#include "rhoflow/config.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow {

/// Each throws InputError for a formula that cannot be read or tabulated.
Activation flow_activation(const Config& config);
Activation teacher_activation(const Config& config);

/// The reverse of teacher_activation(), after describe_flow().
void describe_teacher_activation(const Activation& activation, Config& config);

/// Whether a flow on a finite sample is treated as one with kinks. A frozen Θ crosses none, but a homogeneous
/// σ then still has its exact paths.
inline bool has_kinks_on_rows(const Flow& flow) {
  return flow.activation.has_kink() && (flow.trains_inner || flow.activation.is_homogeneous());
}

}  // namespace rhoflow
