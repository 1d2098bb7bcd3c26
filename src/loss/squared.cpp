// ½ (y − f)²
#include <cmath>

#include "loss/loss.hpp"

namespace rhoflow {
namespace {

Misfit squared_misfit(const Eigen::Ref<const Vector>& targets, const Vector& function, Index /*outputs*/) {
  Misfit misfit{targets - function};
  misfit.total = misfit.residual.squaredNorm() / 2;
  return misfit;
}

}  // namespace

LossFunction squared_loss() {
  return {.name = "squared",
          .misfit = squared_misfit,
          .curvature = [](const Vector& /*targets*/, const Vector& residual,
                          const auto& /*function*/) -> Vector { return Vector::Ones(residual.size()); },
          .sensitivity = [](double loss, double error) { return error * (std::sqrt(2 * loss) + error / 2); },
          .is_quadratic = true};
}

}  // namespace rhoflow
