#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace rhoflow {

/// A run that was killed outright stays `running`.
enum class Status { running, finished, stationary, interrupted, budget, failed };

inline constexpr std::array<std::string_view, 6> status_names{"running",     "finished", "stationary",
                                                              "interrupted", "budget",   "failed"};

constexpr std::string_view name(Status status) {
  return status_names[static_cast<std::size_t>(status)];
}

/// Whether the run reached the end that it was asked for.
constexpr bool is_complete(Status status) {
  return status == Status::finished || status == Status::stationary;
}

}  // namespace rhoflow
