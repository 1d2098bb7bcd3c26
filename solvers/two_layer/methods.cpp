// How the methods are made for particles. config/method.cpp has their properties.
#include <map>

#include "config/method.hpp"
#include "models/two_layer/field/device/device_field.hpp"
#include "rhoflow/errors.hpp"
#include "solvers/methods.hpp"
#include "solvers/switching.hpp"
#include "solvers/two_layer/characteristics/characteristics.hpp"
#include "solvers/two_layer/device_check.hpp"
#include "solvers/two_layer/exponential.hpp"
#include "solvers/two_layer/handover.hpp"
#include "solvers/two_layer/implicit/implicit.hpp"
#include "solvers/two_layer/particle_system.hpp"
#include "solvers/two_layer/rescaled.hpp"
#include "solvers/two_layer/span.hpp"
#include "support/parameter.hpp"

namespace rhoflow {
namespace {

std::unique_ptr<Solver> as_system(const Problem& problem, const SolverSettings& settings,
                                  const Particles& particles, const Statistics& from) {
  return solve_as_system(problem, settings, particles, [&](AnySystem& system) {
    return make_stepper(system, settings, particles.weights(), from);
  });
}

template <auto kMake>
std::unique_ptr<Solver> in_fewest_dimensions(const Problem& problem, const SolverSettings& settings,
                                             const Particles& particles, const Statistics& from) {
  return (span_is_smaller(problem) ? make_in_span : kMake)(problem, settings, particles, from);
}

std::unique_ptr<Solver> exact_paths(const Problem& problem, const SolverSettings& settings,
                                    const Particles& particles, const Statistics& from) {
  return (has_rates(problem.flow)
              ? make_rescaled
              : in_fewest_dimensions<make_characteristics>)(problem, settings, particles, from);
}

std::unique_ptr<Solver> switching(const Problem& problem, const SolverSettings& settings,
                                  const Particles& particles, const Statistics& from) {
  return solve_as_system(problem, settings, particles, [&](AnySystem& system) {
    ImplicitMethod implicit;
    if (!has_kinks(problem) && implicit_is_affordable(problem)) {
      implicit.step_work = implicit_step_work(problem);
      implicit.make = [&problem, placed = particles, settings = settings](
                          const Vector& state, const Statistics& statistics) mutable {
        place_at(problem, state, placed);
        settings.precision = Precision::full;
        return make_implicit(problem, settings, placed, statistics);
      };
    }
    return make_switching(system, settings.for_steppers(), particles.weights(), from, implicit);
  });
}

}  // namespace

std::string long_step_method(const Problem& problem, const SolverSettings& settings) {
  if (method_named(settings.method).is_closed_form || exponential_is_cheap(problem)) return "exponential";
  if (has_kinks(problem)) return "characteristics";
  return implicit_is_affordable(problem) ? "implicit" : "rkc";
}

std::unique_ptr<Solver> make_solver(const Problem& problem, const SolverSettings& settings,
                                    const Particles& particles, const Statistics& from) {
  static const std::map<std::string, decltype(&make_solver)> own{
      {"characteristics", exact_paths}, {"implicit", make_implicit}, {"exponential", make_exponential}};
  const Method& method = method_named(settings.method);
  if (uses_gpu(problem)) check_device(problem, settings);
  if (settings.hands_over) return in_fewest_dimensions<make_handover>(problem, settings, particles, from);
  if (settings.switches) return switching(problem, settings, particles, from);
  if (method.is_general) return as_system(problem, settings, particles, from);
  if (own.contains(settings.method)) return own.at(settings.method)(problem, settings, particles, from);
  if (!method.solves_density) throw InputError("no solver is named " + settings.method);
  throw InputError(
      "solver.method = \"" + settings.method +
      "\" solves the infinite-width equation and has no particles; use the limit command, with " +
      parameter("accuracy"));
}

}  // namespace rhoflow
