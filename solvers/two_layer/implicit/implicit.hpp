#pragma once

#include "solvers/two_layer/solver.hpp"

namespace rhoflow {

/// The L-stable SDIRK method of order 4 of Hairer and Wanner (1996, section IV.6), with the exact Hessian,
/// for smooth fields. A step's cost does not depend on its length. Under MPI every rank repeats the whole
/// computation.
std::unique_ptr<Solver> make_implicit(const Problem& problem, const SolverSettings& settings,
                                      const Particles& particles, const Statistics& from);

/// Whether its matrix takes no more than a gigabyte or so, and a second or two to factor.
bool implicit_is_affordable(const Problem& problem);

/// The usual work of one of its steps, in the units of Statistics::work.
double implicit_step_work(const Problem& problem);

}  // namespace rhoflow
