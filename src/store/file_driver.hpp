#pragma once

#include <hdf5.h>

// A virtual file driver for HDF5. The process may share HDF5 with h5py or other code, and the default driver
// would make our files interfere with theirs. With this one:
// - A file shares no state with any other opening of it, so locking flags and access modes cannot clash.
// - No lock is taken, which would keep viewers out of a run in progress.
// - HDF5 never sees a write fail. It could not close that file, and would crash on it at exit.
namespace rhoflow::hdf5 {

/// For H5Fopen, to read, and H5Fcreate.
hid_t file_driver();

/// The errno of the first write that has failed in the file that this thread last created, or 0.
int failed_write();

}  // namespace rhoflow::hdf5
