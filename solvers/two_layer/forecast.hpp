#pragma once

#include "model/forecast.hpp"
#include "rhoflow/problem.hpp"

// Cost models of the methods. They are formulas in the problem's sizes, never timings, and were fitted to
// `bench/solvers.py auto` to within a factor of two or three. They affect the choice of method and of the
// default tolerance. Work is counted in evaluations of the velocity.
namespace rhoflow {

/// The rough number of multiplications in one evaluation of the velocity.
double velocity_cost(const Problem& problem);

/// The work of one advection in the characteristics solver, not counting the kinks that it meets.
inline constexpr double advection_work = 6;

/// The work of the characteristics solver over a whole run, which hardly depends on the run's length.
double characteristics_work(const Problem& problem, double tolerance);

/// The work up to the time `until` of the methods that evaluate the velocity, with switching among them.
double explicit_work(const Problem& problem, double tolerance, double until);

/// These models, for model/policy.hpp. The problem must outlive the result.
Forecast forecast_of(const Problem& problem);

}  // namespace rhoflow
