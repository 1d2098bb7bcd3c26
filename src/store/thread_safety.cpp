#include "store/thread_safety.hpp"

#include <hdf5.h>

namespace rhoflow {

bool store_is_thread_safe() {
  hbool_t is_safe = false;
  return H5is_library_threadsafe(&is_safe) >= 0 && is_safe;
}

}  // namespace rhoflow
