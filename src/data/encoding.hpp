#pragma once

#include "data/source.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/problem.hpp"

namespace rhoflow {

/// The encoding that `data` asks for, once its `bias` and `input_scale` are filled in.
Encoding fit_encoding(const Source& source, const Config::Data& data);

void encode(Sample& sample, const Encoding& encoding);

/// Suggests `standardize` if the columns of a table are on very different scales.
void remark_on_scales(const Source& source, const Notes& notes);

}  // namespace rhoflow
