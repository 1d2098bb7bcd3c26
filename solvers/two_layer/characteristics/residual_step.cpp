#include "solvers/two_layer/characteristics/residual_step.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace rhoflow {
namespace {

// Past this many iterations, a shorter step or a new Jacobian is cheaper than going on.
constexpr Index most_iterations = 10;

// Anderson acceleration (Anderson, 1965): the affine combination of the iterates whose linearised defect is
// least.
class Accelerator {
 public:
  Vector next(const Vector& updated, const Vector& defect) {
    if (last_defect_.size() > 0) remember(updated - last_updated_, defect - last_defect_);
    last_updated_ = updated;
    last_defect_ = defect;
    Vector mixed = updated;
    for (const Secant& secant : secants_) mixed -= secant.defect.dot(defect) * secant.iterate;
    return mixed;
  }

 private:
  struct Secant {
    Vector iterate, defect;
  };

  void remember(Vector iterate, Vector defect) {
    const double whole = defect.norm();
    for (const Secant& secant : secants_) {
      const double overlap = secant.defect.dot(defect);
      defect -= overlap * secant.defect;
      iterate -= overlap * secant.iterate;
    }
    const double length = defect.norm();
    if (length > 1e-6 * whole) secants_.push_back({iterate / length, defect / length});
  }

  std::vector<Secant> secants_;  // Their defects are orthonormal.
  Vector last_updated_, last_defect_;
};

}  // namespace

// Multiplied by I + c²Z, the step's equation is a + c²Z b = 0, with a = r̄ − (r₀ + r₁)/2 and b = r̄ − r₁. Its
// Jacobian is about (I + cZ)². With S = (I + cZ)⁻¹ and cZ = S⁻¹ − I, the update −S²(a + c²Z b) needs no
// product with Z.
Defect ResidualStep::defect(const Vector& start, const Vector& mean, const Vector& end) const {
  const Vector off_middle = unreached_.without_rounding(mean - (start + end) / 2);
  const Vector off_end = stage_weight * unreached_.without_rounding(mean - end);
  const Vector correction = -jacobian_.solve(jacobian_.solve(off_middle - off_end) + off_end);
  return {correction, jacobian_.apply(correction)};
}

double ResidualStep::displacement(const Vector& correction, double size) const {
  return std::sqrt(size * jacobian_.energy(correction) / static_cast<double>(correction.size()));
}

ResidualStep::Result ResidualStep::take(const AdvectionState& from, const DeferredCorrection& carried,
                                        Vector guess, double size, const Convergence& accuracy,
                                        AdvectionState& to) {
  Result result;
  Accelerator accelerator;
  double least_shortfall = HUGE_VAL;
  guess = unreached_.replace(std::move(guess), carried.residual);
  while (result.iterations < most_iterations) {
    ++result.iterations;
    result.applied = guess + carried.impulse / size;
    if (!advector_.advect(from, result.applied, size, to)) break;
    const Defect left = defect(carried.residual, guess, to.residual);
    result.mean = guess + left.correction;
    result.deferred = {size * left.correction, to.residual - left.function_error};
    // The first two tests rely on Z. The third does not, and catches an iteration whose Z is far too small.
    const double change = root_mean_square(unreached_.without_rounding(to.residual - carried.residual));
    const auto shortfall_at = [&](double function) {
      return std::max({displacement(left.correction, size) / accuracy.displacement,
                       root_mean_square(left.function_error) / function,
                       root_mean_square(left.correction) / (change / 4 + function)});
    };
    const double shortfall = shortfall_at(accuracy.function);
    const bool has_stalled = result.iterations > 2 && shortfall > least_shortfall / 2;
    result.converged = shortfall <= 1 || (has_stalled && accuracy.noise > accuracy.function &&
                                          shortfall_at(accuracy.noise) <= 1);
    if (result.converged || !(shortfall < 4 * least_shortfall)) break;
    least_shortfall = std::min(least_shortfall, shortfall);
    guess = accelerator.next(result.mean, left.correction + left.function_error);
  }
  return result;
}

}  // namespace rhoflow
