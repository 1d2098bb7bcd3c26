#include "rhoflow/particles.hpp"

#include <fmt/format.h>

#include "rhoflow/errors.hpp"

namespace rhoflow {

Particles::Particles(Index count, Index dim)
    : weights_(Vector::Zero(count * (dim + 1))),
      mass_(Vector::Constant(count, 1 / static_cast<double>(count))),
      dim_(dim) {}

Particles::Particles(const Matrix& inner, const Vector& outer, const Vector& mass, const Shard& shard)
    : Particles(inner.rows(), inner.cols()) {
  if (outer.size() != count() || mass.size() != count()) {
    throw InputError(fmt::format("{} particles need as many outer weights and masses, not {} and {}", count(),
                                 outer.size(), mass.size()));
  }
  this->inner() = inner;
  this->outer() = outer;
  mass_ = mass;
  shard_ = shard;
}

}  // namespace rhoflow
