#pragma once

namespace rhoflow {

/// Whether several threads may read and write files at once. It depends on how HDF5 was built.
bool store_is_thread_safe();

}  // namespace rhoflow
