#pragma once

#include "store/dimension_scales.hpp"

namespace rhoflow {

/// Adds /plots: a NeXus NXdata group for each plot whose data the file has, which H5Web and silx draw. The
/// groups hold only links. The file opens on the first.
void write_nexus_plots(hid_t file, const ScalePaths& scales);

}  // namespace rhoflow
