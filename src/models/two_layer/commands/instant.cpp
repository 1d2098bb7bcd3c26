#include "rhoflow/instant.hpp"

#include <fmt/format.h>

#include "models/two_layer/analysis/motion.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/model.hpp"
#include "rhoflow/accuracy.hpp"
#include "rhoflow/errors.hpp"
#include "run/any_time.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

struct Instant::State {
  Problem problem;
  double time = 0;
  Particles particles{};
  std::optional<std::string> doubt{};
  std::unique_ptr<Field> made_field{};

  Field& field() {
    if (!made_field) made_field = make_field(problem);
    return *made_field;
  }

  // V and Φ are constant on an orbit, so they also accept single neurons.
  Matrix as_particles(const Matrix& directions) const {
    const Orbits* orbits = problem.orbits.get();
    if (orbits == nullptr || orbits->is_dimension_free() || directions.cols() != orbits->whole->input_dim())
      return directions;
    Matrix reduced = orbits->reduce(directions).rows;
    reduced.col(orbits->signals()) *= std::sqrt(orbits->law->dim());
    return reduced;
  }

  void check(const Matrix& directions) const {
    if (directions.cols() != problem.dim()) {
      throw InputError(fmt::format("a direction has {} components here{}{}, not {}", problem.dim(),
                                   problem.orbits ? ", the (u, s) of an orbit" : "",
                                   problem.encoding.bias ? ", the last for the bias" : "",
                                   directions.cols()));
    }
    if (!directions.allFinite()) throw InputError("the directions must be finite");
  }
};

Instant::Instant(const RunFile& file, std::optional<double> time)
    : state_(std::make_shared<State>(State{file.problem()})) {
  const TimedWeights found = weights_at(file, *as_model(state_->problem), time);
  state_->time = found.time;
  state_->particles = particles_of(state_->problem.start.with(found.weights));
  state_->doubt = read_accuracy(file).doubt_at(found.time);
}

double Instant::time() const {
  return state_->time;
}

const Particles& Instant::particles() const {
  return state_->particles;
}

const std::optional<std::string>& Instant::doubt() const {
  return state_->doubt;
}

Vector Instant::target_potential(const Matrix& directions) {
  const Matrix own = state_->as_particles(directions);
  state_->check(own);
  return directions.rows() > 0 ? state_->field().target_potential(own) : Vector();
}

Matrix Instant::interaction(const Matrix& a, const Matrix& b) {
  state_->check(a);
  state_->check(b);
  require_memory(product(a.rows(), b.rows(), sizeof(double)), fmt::format("U of {} × {}", a.rows(), b.rows()),
                 "ask for it in parts");
  return a.rows() > 0 && b.rows() > 0 ? state_->field().interaction(a, b) : Matrix(a.rows(), b.rows());
}

Vector Instant::potential(const Matrix& directions) {
  const Matrix own = state_->as_particles(directions);
  state_->check(own);
  return directions.rows() > 0 ? state_->field().potential(particles(), own) : Vector();
}

Particles Instant::velocity() {
  const Motion motion = MotionMeter(state_->problem).measure(particles());
  Particles velocity(motion.gradients, motion.potentials, particles().mass());
  apply_flow(particles(), state_->problem.flow, velocity.weights());
  return velocity;
}

Particles Instant::velocity(const Matrix& inner, const std::optional<Vector>& outer) {
  state_->check(inner);
  const Index count = inner.rows();
  if (outer && (outer->size() != count || !outer->allFinite()))
    throw InputError(fmt::format("the {} directions need as many finite outer weights", count));
  if (count == 0) return {inner, Vector(), Vector()};
  // The probes are appended to the run's own particles, since the path penalty's force depends on all of
  // those.
  const Particles& own = particles();
  Particles all(own.count() + count, own.dim()), velocity = all;
  all.inner() << own.inner(), inner;
  all.outer() << own.outer(), outer.value_or(inner.rowwise().stableNorm());
  all.mass() << own.mass(), Vector::Zero(count);
  velocity.inner().bottomRows(count) = state_->field().potential_gradient(own, inner);
  velocity.outer().tail(count) = potential(inner);
  apply_flow(all, state_->problem.flow, velocity.weights());
  return {velocity.inner().bottomRows(count), velocity.outer().tail(count), Vector::Zero(count)};
}

Layers Instant::layers() const {
  if (state_->problem.orbits)
    throw InputError("orbits are no finite network; take the limit with limit.symmetry = false");
  const Encoding& encoding = state_->problem.encoding;
  const Particles& own = particles();
  const Index inputs = encoding.scale.size();
  const Vector gain = state_->problem.flow.activation.is_homogeneous() ? own.mass().cwiseSqrt().eval()
                                                                       : Vector::Ones(own.count());
  const Matrix inner = gain.asDiagonal() * own.inner();
  Layers layers{.hidden = inner.leftCols(inputs).array().rowwise() / encoding.scale.transpose().array(),
                .hidden_bias = {},
                .output = encoding.target_scale * own.mass().cwiseQuotient(gain).cwiseProduct(own.outer()),
                .output_bias = encoding.target_shift};
  if (encoding.bias || !encoding.shift.isZero(0)) layers.hidden_bias = -(layers.hidden * encoding.shift);
  if (encoding.bias) layers.hidden_bias += inner.col(inputs);
  return layers;
}

}  // namespace rhoflow
