#pragma once

#include "data/source.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"

namespace rhoflow {

/// The source's names and the way its file was written, with no shift, scale or bias.
Encoding layout_of(const Source& source);

/// One for each output.
std::vector<Encoding::Target> all_targets(const Encoding& encoding);
/// The targets' names, or the classes if each has an output.
std::vector<std::string> output_names(const Encoding& encoding);

/// `3 inputs and the target "y"`
std::string describe_columns(const Encoding& encoding);

/// Whether the target is a column that no key names.
inline bool leaves_target_unsaid(const Config::Data& data) {
  return !data.file.empty() && data.target.empty() && data.target_file.empty();
}

/// The encoding that `data` asks for, once its `bias` and `input_scale` are filled in.
Encoding fit_encoding(const Source& source, const Config::Data& data);

void encode(Sample& sample, const Encoding& encoding);

/// From the flow's units to the user's. The bias input stays.
Matrix decode_inputs(const Encoding& encoding, Matrix inputs);

/// Suggests `standardize` if the columns of a table are on very different scales.
void remark_on_scales(const Source& source, const Notes& notes);

}  // namespace rhoflow
