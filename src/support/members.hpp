#pragma once

#include <cmath>
#include <functional>

#include "support/communicator.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

/// Calls `member(0)` ... `member(count − 1)`, which are whole runs that need nothing from each other: side by
/// side with a thread each if `may_overlap` and they would keep the threads busy, or else in turn with all
/// the threads. Members start in order, so put the longest first.
inline void for_each_member(Index count, bool may_overlap, const std::function<void(Index)>& member) {
  const bool overlaps = may_overlap && 2 * count > thread_count();
  parallel_for(count, overlaps ? HUGE_VAL : 0, member);
}

/// Which of `count` members, the longest first, this rank runs. They go to ranks 0, 1, …, 1, 0, 0, 1, …, to
/// balance the work.
inline std::vector<Index> dealt_members(Index count, const Communicator& ranks) {
  std::vector<Index> own;
  for (Index member = 0; member < count; ++member) {
    const Index place = member % (2 * ranks.size());
    if (std::min(place, 2 * ranks.size() - 1 - place) == ranks.rank()) own.push_back(member);
  }
  return own;
}

}  // namespace rhoflow
