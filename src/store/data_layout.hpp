#pragma once

#include "record/layout.hpp"
#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "rhoflow/run_file.hpp"

namespace rhoflow {

/// Adds /config, /arrays, /data and /teacher: most of what RunFile::data() reads back. The data must outlive
/// the layout.
void declare_data(Layout& layout, const Config& config, const Data& data);

/// The reverse, for a run or a limit.
Data read_data(const OutputFile& file);

/// Throws InputError if the file's model has no function f, which `what` needs.
void require_function(const OutputFile& file, std::string_view what);

}  // namespace rhoflow
