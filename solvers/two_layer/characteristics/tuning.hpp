#pragma once

#include "solvers/step_size.hpp"

// The tuning numbers of the characteristics solver. An iteration is one advection of all the particles.
namespace rhoflow::tuning {

/// Step doubling's estimate goes as h³. Faster growth than `most` would save steps, but spoil the predictor's
/// extrapolation and so cost iterations.
inline constexpr StepControl control{.order = 3, .safety = 0.85, .least = 0.3, .most = 3};
/// A rejected step shrinks by at least this factor, even if its error estimate was small, as when J rose.
inline constexpr double most_after_rejection = 0.7;
/// Iterations in both halves of a step. Those beyond the first number count towards the cost of a new
/// Jacobian. Beyond the second the step may not grow, since a longer one would probably not converge.
inline constexpr Index usual_iterations = 4, slow_iterations = 10;

/// The local error that may accumulate is step_share × τ × (τ/calibrated_tolerance)^share_exponent, for the
/// tolerance τ. A larger share takes fewer steps, and more runs then need a second pass. The exponent keeps
/// the global error about in proportion to τ.
inline constexpr double step_share = 0.5, calibrated_tolerance = 1e-3, share_exponent = 0.25;
/// The iteration stops at an error of `iteration_share` times the tolerance (or the speed), and of at most
/// `iteration_per_step_error` times the step's allowed error. Smaller values cost iterations; larger ones
/// pollute the error estimate, and so cost steps.
inline constexpr double iteration_share = 0.3, iteration_per_step_error = 1.5;
/// With weight decay that error is multiplied by e^(−κh), but by no less than this, which bounds the
/// iterations of a long step.
inline constexpr double least_undamped = 0.05;
/// A step this many times shorter than the last drops the deferred correction. That adds a small error, where
/// applying it would add a large term to the mean residual.
inline constexpr double short_step_ratio = 100;

/// In a run to a set time, speeds are resolved down to this, in the problem's units. Resolving smaller ones
/// costs iterations late in a run.
inline constexpr double least_resolved_speed = 1e-9;
/// In a run to rest, they are resolved to the threshold of rest divided by this, or the iteration's error
/// could keep the speed above it.
inline constexpr double speed_margin = 10;

/// The landmark rows of the first Jacobian. It costs in proportion to them, and they are doubled when they
/// miss stiff modes.
inline constexpr Index first_rank = 64;
/// The full matrix is used once rank × this ≥ n, where it costs no more.
inline constexpr Index full_rank_advantage = 3;
/// The rank is doubled only if the landmarks miss an eigenvalue of Z above this. Smaller ones hardly slow the
/// iteration.
inline constexpr double most_missed = 2;
/// The Jacobian is recomputed when K has grown or shrunk by this factor. At about this mismatch the iteration
/// diverges.
inline constexpr double most_kernel_growth = 4;

/// Once the terms that cancel in f are this many times the target, projecting a particle by `on_plane`
/// changes f by about a tolerance, so the projection is made gradual: see Walker::close_gaps().
inline constexpr double heavy_cancellation = 1e5;
/// The noise floor allows for this many particles jumping by `on_plane` at once. Too low a floor stalls the
/// iteration, and too high a one accepts real errors.
inline constexpr double jump_margin = 10;
/// The rounding error of a sum, relative to the sum of its terms' magnitudes.
inline constexpr double sum_rounding = 1e-15;
/// Floors that keep a size, and the square of a residual, from underflowing.
inline constexpr double least_size = 1e-300, least_residual = 1e-140;

/// The particles count as motionless if a step of at least long_step/ρ changes no weight by the relative
/// amount `no_move`. Laxer values would freeze a run that still has a slow mode.
inline constexpr double long_step = 1e3, no_move = 1e-14;
/// That step must also be this fraction of t, or it could miss a mode as slow as the run is long.
inline constexpr double least_share_of_time = 1e-2;
/// The time then grows by this factor in each step, which leaves the history one point in each decade.
inline constexpr double idle_growth = 10;

}  // namespace rhoflow::tuning
