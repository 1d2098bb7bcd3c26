#pragma once

#include "data/source.hpp"
#include "rhoflow/config.hpp"
#include "support/random.hpp"

namespace rhoflow {

/// `count` inputs of the kind that `data.inputs` names. More rows contain fewer.
Matrix generate_inputs(const Config::Data& data, Index count, Purpose purpose);

/// The number of fresh test rows that generated data gets.
Index fresh_test_rows(const Config& config);

/// Generated rows, labelled by the problem's teacher or, without one, at random. The population has no rows.
Source generate_source(const Config& config, const Problem& problem);

}  // namespace rhoflow
