// The limit from the spectral solver.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "data/formula_target.hpp"
#include "models/two_layer/limit/study.hpp"
#include "solvers/two_layer/solver.hpp"
#include "solvers/two_layer/spectral/density_solver.hpp"
#include "solvers/two_layer/spectral/integrals.hpp"
#include "support/members.hpp"

namespace rhoflow {
namespace {

using namespace spectral;

constexpr Index first_grid = 128;
// The forecast cost of doubling the grid: twice the work in a step, and shorter steps.
constexpr double cost_of_doubling = 3;
// The change over one doubling can be small by chance, so the error estimate may fall by at most this factor
// per doubling. A larger one stops sooner on a spectrally converging grid, with less protection.
constexpr double fastest_fall = 16;

// The DensitySolver::sharpness() above which a grid counts as unresolved. The half-size grids serve only to
// estimate the error, so their limit is looser.
constexpr double sharpest_fine = 1e-3, sharpest_coarse = 0.1;

// The grid resolved the densities only up to `time`.
struct TooSharp {
  double time;
};

// The full grid; the half-size grid with tighter time stepping; and the half-size grid.
enum GridRun : Index { fine_run, checked_run, coarse_run };

struct Solution {
  Vector curves;
  Matrix plus, minus;  ///< ν± on the grid, a row for each frame.
};

Reading read(const DensitySolver& solver, const ParticleStudy& study, bool has_spectra) {
  const Matrix& points = study.problem.points;
  const Modes both = solver.density(nu_plus) + solver.density(nu_minus);
  Reading reading;
  reading.loss = solver.loss();
  reading.objective = reading.loss + study.problem.flow.weight_decay * both[0].real();
  reading.function = integrate_relu(solver.density(nu_plus) - solver.density(nu_minus), points);
  if (has_spectra) {
    const KernelIntegrals parts = integrate_kernels(both, points);
    reading.tangent = study.problem.flow.pace() * (parts.inner + parts.outer);
    reading.rkhs = study.law.fourth_moment() * std::pow(study.config.particles.scale, 2) *
                   integrate_kernels(solver.density(eta_plus) + solver.density(eta_minus), points).outer;
  }
  return reading;
}

Solution solve(const ParticleStudy& study, const LimitLevel& level, Index run) {
  const Index grid = run == fine_run ? level.width : level.width / 2;
  const bool is_time_check = run == checked_run;
  const std::vector<double>& times = study.curves.times();
  // The densities start with the mass α scale², where α is `particles.output_scale`.
  const Config::Start& start = study.config.particles;
  // The time check also measures the error of a formula's series.
  Problem problem = study.problem;
  if (problem.formula && is_time_check)
    problem.formula = std::make_shared<const FormulaTarget>(problem.formula->coarsened());
  DensitySolver solver(problem, start.scale * std::sqrt(start.output_scale), grid,
                       level.tolerance / (is_time_check ? checking_tightness : 1));
  Solution solution{Vector(study.curves.size()), Matrix(times.size(), grid), Matrix(times.size(), grid)};
  for (Index frame = 0; frame < std::ssize(times); ++frame) {
    for (const double stop : {is_time_check ? (solver.time() + times[frame]) / 2 : 0, times[frame]}) {
      while (solver.time() < stop) {
        study.check_for_stop();
        solver.attempt(stop);
        if (solver.sharpness() > (run == fine_run ? sharpest_fine : sharpest_coarse))
          throw TooSharp{solver.time()};
      }
    }
    study.curves.put(frame, read(solver, study, study.curves.is_kernel_frame(frame)), solution.curves);
    solution.plus.row(frame) = solver.on_grid(nu_plus);
    solution.minus.row(frame) = solver.on_grid(nu_minus);
  }
  return solution;
}

// For each frame, the largest difference at the angles that the two grids share.
Vector largest_change(const Matrix& fine, const Matrix& coarse) {
  return (fine(Eigen::indexing::all, Eigen::seqN(0, coarse.cols(), 2)) - coarse)
      .cwiseAbs()
      .rowwise()
      .maxCoeff();
}

class GridRefiner : public Refiner {
 public:
  explicit GridRefiner(ParticleStudy study)
      : study_(std::move(study)), change_(Vector::Zero(study_.curves.size())) {}

  LimitLevel plan(const std::vector<LimitLevel>& levels) const override {
    LimitLevel next{.width = std::max(first_grid, 2 * std::max(grid_, too_coarse_)),
                    .replicates = 1,
                    .tolerance = std::max(std::min({study_.config.solver.tolerance, study_.accuracy / 100,
                                                    DensitySolver::loosest_tolerance}),
                                          least_tolerance),
                    .seconds = std::nan("")};
    if (!levels.empty()) {
      next.tolerance = std::min(next.tolerance, tolerance_for(levels.back(), study_.accuracy));
      next.seconds = cost_of_doubling * levels.back().seconds;
      const double doublings =
          std::max(1.0, std::ceil(std::log(levels.back().error / study_.accuracy) / std::log(fastest_fall)));
      next.seconds_to_finish =
          next.seconds * (std::pow(cost_of_doubling, doublings) - 1) / (cost_of_doubling - 1);
    }
    if (next.width <= study_.config.limit.max_grid) return next;
    const std::string until = too_coarse_ > grid_ ? fmt::format(" after t = {:.3g}", resolved_until_) : "";
    throw GiveUp{Status::failed,
                 fmt::format("the density is too sharp for a grid of {} angles{}; lower solver.until, raise "
                             "limit.max_grid, or use particles with solver.method = \"auto\"",
                             next.width / 2, until)};
  }

  bool measure(LimitLevel& level) override {
    std::array<Solution, 3> runs;
    std::array<double, 3> resolved_until{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    for_each_member(3, true, [&](Index run) {
      try {
        runs[run] = solve(study_, level, run);
      } catch (const TooSharp& sharp) {
        resolved_until[run] = sharp.time;
      } catch (const SolverFailure& failure) {
        throw GiveUp{Status::failed, failure.what()};
      }
    });
    if (std::isfinite(std::ranges::min(resolved_until))) {
      too_coarse_ = level.width;
      resolved_until_ = std::ranges::min(resolved_until);
      return false;
    }
    adopt(runs[fine_run], runs[checked_run], runs[coarse_run], level);
    return true;
  }

  Estimate estimate() const override { return estimate_; }

  void declare(Layout& layout) const override {
    layout.set_axis("angle", grid_);
    layout.hold("/density/angle", {"angle"}, "The angle φ of the direction (cos φ, sin φ)",
                Vector::LinSpaced(grid_ + 1, 0, 2 * std::numbers::pi).head(grid_));
    layout.refer("/density/plus", {"time", "angle"}, "ν₊: the |Θ|²-weighted density of directions in ρ₊",
                 numbers_of(plus_));
    layout.refer("/density/minus", {"time", "angle"}, "ν₋: the |Θ|²-weighted density of directions in ρ₋",
                 numbers_of(minus_));
    layout.refer("/density/error", {"time"},
                 "The largest change in ν₊ or ν₋ from a grid of half as many angles",
                 numbers_of(density_error_));
  }

  void serialise(Archive& archive) override {
    const Index size = study_.curves.size(), frames = std::ssize(study_.curves.times());
    archive("grid", grid_);
    exchange_sized(archive, "value", estimate_.value, size);
    exchange_sized(archive, "error", estimate_.error, size);
    exchange_sized(archive, "change", change_, size);
    exchange_sized(archive, "plus", plus_, frames * grid_);
    exchange_sized(archive, "minus", minus_, frames * grid_);
    exchange_sized(archive, "density_error", density_error_, frames);
  }

 private:
  // The fine grid's error is taken to be its whole difference from the half-size grid. The stepping error is
  // the difference between the two runs on that grid.
  void adopt(const Solution& fine, const Solution& checked, const Solution& coarse, LimitLevel& level) {
    const Curves& curves = study_.curves;
    const Vector change = (fine.curves - checked.curves).cwiseAbs();
    const Vector bias = change.cwiseMax(change_ / fastest_fall);
    const Vector stepping =
        stepping_margin * curves.over_neighbours((coarse.curves - checked.curves).cwiseAbs());
    estimate_ = {fine.curves, bias + stepping + curves.rounding(fine.curves)};
    change_ = change;
    grid_ = level.width;
    plus_ = fine.plus.reshaped<Eigen::RowMajor>();
    minus_ = fine.minus.reshaped<Eigen::RowMajor>();
    density_error_ =
        largest_change(fine.plus, checked.plus).cwiseMax(largest_change(fine.minus, checked.minus));
    level.bias = curves.relative_size(bias);
    level.stepping = curves.relative_size(stepping);
  }

  ParticleStudy study_;
  Index grid_ = 0;
  Estimate estimate_;
  Vector change_, plus_, minus_, density_error_;
  Index too_coarse_ = 0;  ///< The finest grid that has failed. It was resolved up to `resolved_until_`.
  double resolved_until_ = 0;
};

}  // namespace

std::unique_ptr<Refiner> make_grid_refiner(ParticleStudy study) {
  return std::make_unique<GridRefiner>(std::move(study));
}

}  // namespace rhoflow
