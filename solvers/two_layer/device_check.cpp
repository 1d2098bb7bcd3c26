#include "solvers/two_layer/device_check.hpp"

#include <fmt/format.h>

#include "config/method.hpp"
#include "cuda/scope.hpp"
#include "data/footprint.hpp"
#include "models/two_layer/field/device/device_field.hpp"
#include "models/two_layer/field/device/series.hpp"
#include "models/two_layer/measure/size.hpp"
#include "rhoflow/errors.hpp"
#include "solvers/two_layer/characteristics/device_advector.hpp"
#include "solvers/two_layer/device_system.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Odd sizes, a little over a block of threads, so that the kernels' partial blocks are tested too.
constexpr Index checked_particles = 131, checked_rows = 67;

// A small part of the problem. Each particle is perturbed, since on a row's plane its gate would depend on
// rounding, and could differ between the devices.
Problem few_of(const Problem& problem) {
  Problem few;
  few.teacher = problem.teacher;
  few.teacher_activation = problem.teacher_activation;
  few.hermite_degrees = problem.hermite_degrees;
  few.encoding = problem.encoding;
  few.noise = problem.noise;
  few.flow = problem.flow;
  few.flow.trains_inner = few.flow.trains_outer = true;
  if (problem.train) {
    const Index rows = std::min(checked_rows, problem.train->size());
    few.train = Sample{problem.train->inputs.topRows(rows), problem.train->targets.head(rows), {}};
  }
  const Particles& start = problem.start;
  const Index count = std::min(checked_particles, start.count());
  few.start = Particles(start.inner().topRows(count), start.outer().head(count), start.mass().head(count));
  for (Index j = 0; j < count; ++j) {
    few.start.inner().row(j) +=
        1e-3 * inner_norm(start, j) * Random(0, Purpose::companion, j).unit_vector(start.dim()).transpose();
  }
  return few;
}

void compare_velocities(const Problem& few) {
  Vector velocity, expected;
  if (has_device_system(few)) {
    cuda::Array on_device;
    make_device_system(few, few.start, {})->velocity(weights_on_device(few.start), on_device);
    velocity = on_device.on_host();
  } else {
    make_field(few)->velocity(few.start, few.flow, velocity);
  }
  const cuda::Scope on_cpu;
  make_field(few)->velocity(few.start, few.flow, expected);
  cuda::require_agreement("velocity", velocity, expected);
}

// A first advection, on the CPU, brings some particles onto planes, so that in the second they slide.
void compare_advections(const Problem& few) {
  const Planes planes(few.train.value().inputs, few.flow.activation.leak);
  WalkerPool walker_pool(planes);
  const double time = 1 / time_scales_of(few, few.start).fastest_rate;
  AdvectionState middle, expected, end;
  {
    const cuda::Scope on_cpu;
    Advector advector(few, planes, walker_pool);
    const AdvectionState start = advector.state_of(few.start);
    if (!advector.advect(start, start.residual, 10 * time, middle) ||
        !advector.advect(middle, start.residual, time / 10, expected)) {
      return;
    }
    middle.residual = start.residual;
  }
  const std::unique_ptr<Advector> advector = make_advector(few, planes, walker_pool);
  advector->take_in(middle);
  if (advector->advect(middle, middle.residual, time / 10, end)) {
    advector->fetch(end);
  } else {
    end.weights.setConstant(expected.weights.size(), std::nan(""));
  }
  cuda::require_agreement("particle motion", end.weights, expected.weights);
}

}  // namespace

double device_bytes(const Problem& problem, Index particles, bool has_companion) {
  // Each solver, and the observers, keep a copy of the rows.
  constexpr double states_of_measurements = 6, panels = 3;
  const double solvers = has_companion ? 2 : 1;
  const Index rows = problem.train ? problem.train->size() : particles;
  const double series = problem.is_population() ? product(2, particles, cuda::SeriesTable::most_terms,
                                                          cuda::SeriesTable::orders + 1)
                                                : 0;
  const double panel = std::min(product(particles, std::max(rows, problem.points.rows())),
                                product(std::max(cuda::most_in_panel, particles)));
  return sizeof(double) *
         (product(particles, problem.dim() + 2) * (solvers * states_of_solver + states_of_measurements) +
          (problem.train ? product(rows, problem.dim() + 2) * (solvers + 3) : 0) + panels * panel + series +
          product(4, problem.points.rows(), problem.points.rows()));
}

void check_device(const Problem& problem, const SolverSettings& settings) {
  if (const Index ranks = ranks_of(problem.start).size(); problem.start.total() < ranks) {
    throw InputError(
        fmt::format("each GPU needs a particle, and there are {} for {} ranks; start fewer ranks",
                    problem.start.total(), ranks));
  }
  cuda::require_memory(
      device_bytes(problem, problem.start.count(), !method_named(settings.method).has_fixed_step),
      fmt::format("a run of {} particles in dimension {}", problem.start.count(), problem.dim()),
      "lower particles.count, or share the run among more GPUs with mpirun");
  const Problem few = few_of(problem);
  if (method_named(settings.method).lands_on_kinks) compare_advections(few);
  compare_velocities(few);
}

}  // namespace rhoflow
