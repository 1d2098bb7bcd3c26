#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

// The caller's observables, which serve every model.
namespace rhoflow {

/// Throws ModelFailure if the observable throws, or gives NaN or nothing.
Measurement measure(const std::string& name, const Observable& observable, const Cloud& cloud);

/// Stands for an observable of this shape that a file has and the caller has not given. It records NaN.
struct AbsentObservable {
  std::vector<Index> shape;

  Measurement operator()(MatrixView particles, VectorView mass) const;
};

}  // namespace rhoflow
