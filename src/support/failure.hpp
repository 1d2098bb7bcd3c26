#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "rhoflow/errors.hpp"

namespace rhoflow {

/// Thrown out of parallel_for, and so out of any long computation, within a stopped CancelScope.
struct Cancelled {};

/// The solver cannot go on. The message has the numbers and a remedy; the last accepted state stands.
class SolverFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's own code threw, or gave what cannot be used. Unlike a SolverFailure it always ends the run,
/// even if it comes in a companion integration. Outside a run it is bad input.
class ModelFailure : public InputError {
 public:
  using InputError::InputError;
};

/// An exception as text, for another process. A more severe kind sorts later.
std::string encode_failure(const std::exception_ptr& failure);
std::exception_ptr decode_failure(const std::string& text);

}  // namespace rhoflow
