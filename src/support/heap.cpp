#include "support/heap.hpp"

#include <malloc.h>

namespace rhoflow {

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The largest value that glibc accepts.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

}  // namespace rhoflow
