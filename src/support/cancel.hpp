#pragma once

#include <atomic>
#include <functional>

namespace rhoflow {

/// The flag of this thread's innermost CancelScope, or null.
const std::atomic<bool>* stop_in_scope();

/// Throws Cancelled if this thread's CancelScope has been asked to stop. Long serial loops call it.
void check_cancelled();

/// Calls `work`, which cannot be interrupted. If its `operations` would take long it runs on another thread,
/// and a request to stop throws Cancelled while that thread runs on. So `work` must own all that it touches.
void run_or_abandon(double operations, std::function<void()> work);

}  // namespace rhoflow
