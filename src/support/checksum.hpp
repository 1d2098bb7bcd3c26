#pragma once

#include <span>

#include "support/communicator.hpp"

namespace rhoflow {

/// The CRC-32 `so_far`, extended by every rank's numbers in order.
double checksum(std::span<const double> own, double so_far = 0,
                const Communicator& ranks = Communicator::alone());

inline double fingerprint(const Vector& values, double so_far = 0) {
  return checksum({values.data(), static_cast<std::size_t>(values.size())}, so_far);
}

}  // namespace rhoflow
