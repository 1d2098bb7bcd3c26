#pragma once

#include <boost/math/policies/policy.hpp>

namespace rhoflow {

/// For Boost's special functions, which would otherwise work in long double, several times more slowly.
using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace rhoflow
