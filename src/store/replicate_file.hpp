#pragma once

#include <string>
#include <vector>

#include "model/state_layout.hpp"
#include "record/layout.hpp"
#include "rhoflow/run_file.hpp"

// A limit's measure holds the particles of its replicates one after another, each replicate with an equal
// share of the mass. Each replicate can be read as a run.
namespace rhoflow {

/// Adds what those runs need beside the measure. `times` and `steps` have a row for each frame and a column
/// for each replicate, and must outlive the layout.
void declare_replicates(Layout& layout, const Matrix& times, const Matrix& steps, const std::string& method,
                        double tolerance);

/// Of a limit that stores its measure.
Index count_replicates(const OutputFile& limit);

/// One of them, with its data and its particles and no other record. At rest it ends at a time of its own.
RunFile replicate_of(const OutputFile& limit, Index index);

/// The state of the whole measure, which has this layout, from those of its replicates.
Vector pooled_state(const std::vector<Vector>& states, const StateLayout& pool);

}  // namespace rhoflow
