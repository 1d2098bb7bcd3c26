#pragma once

#include <functional>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// σ at each of many heights.
using Sampler = std::function<Vector(const Vector&)>;

/// The rows of an ActivationTable that match σ to near rounding, as far out as σ allows. Throws InputError
/// unless that covers −8 to 8. Its message is a predicate, to follow the name of σ.
std::vector<double> tabulate(const Sampler& sampler);

}  // namespace rhoflow
