// The Hessian of J in the variables √μ w, by central differences of the velocity.
#include <cmath>

#include "models/own/setup.hpp"

namespace rhoflow::own {
namespace {

class DifferencedHessian : public HessianOperator {
 public:
  DifferencedHessian(const Setup& setup, Vector weights) : setup_(setup), weights_(std::move(weights)) {}

  Index size() const override { return weights_.size(); }
  Index directions() const override { return size(); }
  void leave_out(Vector& /*vector*/) const override {}

  // With this step, rounding and the third derivative each leave about 1e-10.
  Vector times(const Vector& vector) override {
    const double largest = vector.cwiseAbs().maxCoeff();
    if (largest == 0) return vector;
    const double unit = std::max(weights_.cwiseAbs().mean(), 1e-3 * setup_.start.cwiseAbs().mean());
    const double step = 1e-5 * (unit > 0 ? unit : 1) / largest;
    const Vector behind = setup_.velocity(weights_ - step * vector);
    return (behind - setup_.velocity(weights_ + step * vector)) / (2 * step);
  }

  Vector gradient() const override { return -setup_.velocity(weights_) / std::sqrt(setup_.count()); }
  std::unique_ptr<HessianOperator> moved(const Vector& step) const override {
    return std::make_unique<DifferencedHessian>(setup_, weights_ + as_weights(step));
  }
  Vector as_weights(const Vector& vector) const override { return std::sqrt(setup_.count()) * vector; }
  double objective(const Vector& step) const override {
    return setup_.objective(weights_ + as_weights(step));
  }

 private:
  const Setup& setup_;
  Vector weights_;
};

}  // namespace

std::unique_ptr<HessianOperator> make_hessian(const Setup& setup, Vector weights) {
  if (setup.traits.has_kinks) return nullptr;
  return std::make_unique<DifferencedHessian>(setup, std::move(weights));
}

}  // namespace rhoflow::own
