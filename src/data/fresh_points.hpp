#pragma once

#include "rhoflow/data.hpp"

namespace rhoflow {

/// Points like the data's inputs that are none of its rows. For the population they are draws from it. For
/// a sample they keep each input's mean and variance, and half of their correlations.
Matrix fresh_points(const Data& data, Index count);

/// The same, with every second point twice as far from the mean, to show changes of f outside the rows'
/// range.
Matrix far_fresh_points(const Data& data, Index count);

}  // namespace rhoflow
