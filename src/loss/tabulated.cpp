// A user's ℓ(z), where z is the residual y − f or the margin y f. It is tabulated as an activation is, which
// gives its derivatives and shows its kinks.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "activation/known_tables.hpp"
#include "loss/loss.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/extend.hpp"
#include "support/formula.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

// The name of a function in code has its variable at the start of its label.
std::string variable_of(const std::string& text) {
  if (names_function(text)) return text.starts_with("function:margin:") ? "margin" : "r";
  const std::vector<std::string> names{"r", "margin"};
  const std::vector<Index> used = Formula(text, names).used_variables();
  if (used.size() == 1) return names[used.front()];
  throw InputError(fmt::format("the formula {} must be in r = y − f or in margin = y f, and {}", quote(text),
                               used.empty() ? "has neither" : "not in both"));
}

class TabulatedLoss {
 public:
  explicit TabulatedLoss(const std::string& text)
      : variable_(variable_of(text)), table_(table_named(text, variable_)) {
    const ActivationTable::Window all = table_->window(0, 0);
    least_ = all.least;
    most_ = all.most;
    if (const auto jump = table_->jump()) {
      throw InputError(
          fmt::format("{} jumps, or is infinitely steep, at {} = {:.6g}, so it has no gradient flow",
                      quote(text), variable_, std::abs(*jump) < 1e-300 ? 0 : *jump));
    }
  }

  bool is_of_margin() const { return variable_ == "margin"; }
  bool has_kink() const { return table_->has_kink(); }
  // The table cannot tell a slope under `flat` from 0. A tail fades to that slowly, and a minimum comes at
  // once.
  bool falls_for_ever() const {
    constexpr double flat = 1e-12, steep = 1e-7, nearest = 1e-6, farthest = 1e6, stride = 1.05;
    const double first = -at(1, 0);
    if (!is_of_margin() || !(first > 0)) return false;
    double z = nearest;
    while (z * stride < std::min(most_, farthest) && -at(1, z * stride) > flat * first) z *= stride;
    return z * stride >= std::min(most_, farthest) || -at(1, z) < steep * first;
  }

  Misfit misfit(const Eigen::Ref<const Vector>& targets, const Vector& function) const {
    const Vector z = arguments(targets, function);
    Misfit misfit{Vector(z.size())};
    for (Index i = 0; i < z.size(); ++i) {
      misfit.total += at(0, z[i]);
      misfit.residual[i] = at(1, z[i]);
    }
    if (is_of_margin()) misfit.residual.array() *= -targets.array();
    return misfit;
  }

  Vector curvature(const Vector& targets, const Vector& function) const {
    return arguments(targets, function).unaryExpr([&](double z) { return at(2, z); });
  }

  // E |ℓ′| e + ℓ″ e²/2 for the error e, where E |ℓ′| is estimated by the steepest slope among the arguments
  // at which ℓ is about the mean loss or less.
  double sensitivity(double loss, double error) const {
    double slope = 0, bend = 0;
    for (double size = 0x1p-30; size < 0x1p60; size *= 1.25) {
      for (const double z : {-size, size}) {
        if (z < least_ || z > most_ ||
            (at(0, z / 2) > 2 * std::abs(loss) && at(0, 2 * z) > 2 * std::abs(loss)))
          continue;
        slope = std::max(slope, std::abs(at(1, z)));
        bend = std::max(bend, std::abs(at(2, z)));
      }
    }
    return error * (slope + std::max(bend, std::abs(at(2, 0))) * error / 2);
  }

 private:
  Vector arguments(const Eigen::Ref<const Vector>& targets, const Vector& function) const {
    return is_of_margin() ? Vector(targets.cwiseProduct(function)) : Vector(targets - function);
  }

  // NaN beyond the table, where ℓ has overflowed, so that a trial step that gets there is rejected.
  double at(int order, double z) const {
    return z >= least_ && z <= most_ ? table_->derivative(order, z) : std::nan("");
  }

  std::string variable_;
  std::shared_ptr<const ActivationTable> table_;
  double least_ = 0, most_ = 0;
};

}  // namespace

LossFunction tabulated_loss(const std::string& text) {
  const TabulatedLoss own(text);
  return {.name = text,
          .misfit = [own](const Eigen::Ref<const Vector>& targets, const Vector& function,
                          Index /*outputs*/) { return own.misfit(targets, function); },
          .curvature = [own](const Vector& targets, const Vector& /*residual*/,
                             const auto& function) { return own.curvature(targets, function()); },
          .sensitivity = [own](double loss, double error) { return own.sensitivity(loss, error); },
          .classifies = own.is_of_margin(),
          .falls_for_ever = own.falls_for_ever(),
          .has_kink = own.has_kink()};
}

std::string loss_key(const OwnLoss& loss) {
  const std::string variable = loss.is_of_margin() ? "margin" : "r";
  const auto sample = [&](const Vector& arguments) {
    Vector values = loss.values(arguments);
    if (values.size() != arguments.size()) throw InputError("must give one number for each argument");
    return values;
  };
  return name_function(variable + ":" + loss.name(), sample, variable);
}

}  // namespace rhoflow
