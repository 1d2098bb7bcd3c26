#pragma once

#include "model/forecast.hpp"
#include "rhoflow/problem.hpp"

// What each method is expected to need, by formulas in the problem's sizes and never by a timing. They were
// fitted to `bench/solvers.py auto`, and are good to a factor of two or three. Work is counted in evaluations
// of the velocity.
namespace rhoflow {

/// The rough number of multiplications in one evaluation of the velocity.
double velocity_cost(const Problem& problem);

/// What a sweep of the characteristics solver costs, kinks apart.
inline constexpr double sweep_work = 6;

/// Of the characteristics solver over a whole run, which hardly depends on its length.
double characteristics_work(const Problem& problem, double tolerance);

/// Of the methods that evaluate the velocity, each where it is the cheapest, up to the time `until`.
double explicit_work(const Problem& problem, double tolerance, double until);

/// All of that, for the policy. The problem must outlive it.
Forecast forecast_of(const Problem& problem);

}  // namespace rhoflow
