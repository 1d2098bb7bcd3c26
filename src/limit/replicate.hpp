#pragma once

#include "limit/refiner.hpp"

namespace rhoflow {

/// The runs that make up a replicate.
enum class Role {
  whole,
  first_half,
  second_half,
  time_check,  ///< The first half again, with much finer time stepping.
};

/// The curves of one run of replicate `index` of a level. They depend on nothing but the arguments.
Vector run_replicate(const Study& study, const LimitLevel& level, Index index, Role role);

}  // namespace rhoflow
