#pragma once

#include "commands/limit/family.hpp"

namespace rhoflow {

/// Averages of a family's runs, at greater and greater widths. It adds what they record to the study's
/// curves. Both must outlive it.
std::unique_ptr<Refiner> make_replicate_refiner(Study& study, const Family& family);

}  // namespace rhoflow
