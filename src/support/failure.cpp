#include "support/failure.hpp"

#include <new>

#include "rhoflow/errors.hpp"

namespace rhoflow {
namespace {

enum Kind : char { cancelled = 'a', of_solver, of_storage, of_input, of_memory, other };

std::string encoded(Kind kind, const char* message = "") {
  return std::string(1, kind) + message;
}

}  // namespace

std::string encode_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Cancelled&) {
    return encoded(cancelled);
  } catch (const SolverFailure& error) {
    return encoded(of_solver, error.what());
  } catch (const StorageError& error) {
    return encoded(of_storage, error.what());
  } catch (const InputError& error) {
    return encoded(of_input, error.what());
  } catch (const std::bad_alloc&) {
    return encoded(of_memory);
  } catch (const std::exception& error) {
    return encoded(other, error.what());
  }
}

std::exception_ptr decode_failure(const std::string& text) {
  const std::string message = text.substr(1);
  switch (text.front()) {
    case cancelled:
      return std::make_exception_ptr(Cancelled{});
    case of_solver:
      return std::make_exception_ptr(SolverFailure(message));
    case of_storage:
      return std::make_exception_ptr(StorageError(message));
    case of_input:
      return std::make_exception_ptr(InputError(message));
    case of_memory:
      return std::make_exception_ptr(std::bad_alloc());
    default:
      return std::make_exception_ptr(std::runtime_error(message));
  }
}

}  // namespace rhoflow
