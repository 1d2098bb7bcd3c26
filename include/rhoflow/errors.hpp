#pragma once

#include <stdexcept>

namespace rhoflow {

/// Bad usage or input. The message is one line that names the file or key, and the rule. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The disk refused a write. What was already stored is intact. Exit status 3.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rhoflow
