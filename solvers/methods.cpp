// How each of the general methods is made. config/method.cpp has their properties.
#include "solvers/methods.hpp"

#include <map>

#include "config/method.hpp"
#include "rhoflow/errors.hpp"
#include "solvers/euler.hpp"
#include "solvers/rkc.hpp"
#include "solvers/runge_kutta.hpp"
#include "solvers/switching.hpp"
#include "solvers/training.hpp"

namespace rhoflow {
namespace {

template <auto kMake>
std::unique_ptr<Stepper> general(AnySystem& system, const SolverSettings& settings, const Vector& state,
                                 const Statistics& from) {
  return kMake(system, settings.for_steppers(), state, from);
}

std::unique_ptr<Stepper> training(AnySystem& system, const SolverSettings& settings, const Vector& state,
                                  const Statistics& from) {
  const Training& keys = settings.training;
  return make_training(system,
                       {settings.method, settings.step, keys.batch > 0, keys.momentum,
                        method_named(settings.method).has_moments, keys.beta1, keys.beta2, keys.epsilon,
                        keys.schedule, keys.temperature_schedule},
                       state, from);
}

std::unique_ptr<Stepper> descent(AnySystem& system, const SolverSettings& settings, const Vector& state,
                                 const Statistics& from) {
  const bool is_plain =
      system.has_plain_steps() && settings.training.momentum == 0 && settings.training.schedule.empty();
  return (is_plain ? general<make_euler> : training)(system, settings, state, from);
}

}  // namespace

std::unique_ptr<Stepper> make_stepper(AnySystem& system, const SolverSettings& settings, const Vector& state,
                                      const Statistics& from) {
  static const std::map<std::string, decltype(&make_stepper)> makers{{"dopri5", general<make_dopri5>},
                                                                     {"bosh3", general<make_bosh3>},
                                                                     {"rkc", general<make_rkc>},
                                                                     {"euler", descent},
                                                                     {"sgd", training},
                                                                     {"adam", training}};
  if (settings.switches) return make_switching(system, settings.for_steppers(), state, from);
  if (!makers.contains(settings.method)) throw InputError("no general solver is named " + settings.method);
  return makers.at(settings.method)(system, settings, state, from);
}

}  // namespace rhoflow
