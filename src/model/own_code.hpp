#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "rhoflow/config.hpp"
#include "support/failure.hpp"

// Calls of the caller's own code, and its starting laws.
namespace rhoflow {

/// Returns `call()`, and turns its exception into a ModelFailure that names `what`.
template <class Call>
auto call_own(std::string_view what, const Call& call) {
  try {
    return call();
  } catch (const std::exception& error) {
    throw ModelFailure(std::string(what) + " failed: " + error.what());
  }
}

/// Whether two results of such code differ by no more than another library's rounding would make them. What
/// is not finite in `stored` is not compared, so that code which gave NaN can be mended.
bool agree(const Vector& stored, const Vector& fresh);

/// The caller's starting law, or else that of the caller's model. Throws InputError if there is neither.
StartingLaw starting_law(const Config& config);

/// The law's particles for these uniform numbers. Throws ModelFailure unless they are finite, and of that
/// shape.
Matrix draw_from(const StartingLaw& law, const Matrix& uniforms);

/// Numbers by which that law is told from another, also if they differ only far out in their tails.
Vector fingerprint_of_law(const Config& config, Index size);

/// A run's start from that law: independent draws, of which more contain fewer, or a quadrature.
Matrix own_start(const Config& config, Index count, Index size);

}  // namespace rhoflow
