#include "rhoflow/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/model_kind.hpp"
#include "loss/loss.hpp"
#include "model/function_norm.hpp"
#include "run/plan.hpp"

namespace rhoflow {
namespace {

// Bounds the change in a recorded loss or objective that a relative error in f can cause.
class LossUncertainty {
 public:
  LossUncertainty(const RunFile& file, const std::string& diagnostic)
      : file_(file),
        loss_(loss_function(loss_named(file.config().flow.loss))),
        values_(file.values("/diagnostics/" + diagnostic)),
        losses_(diagnostic == "objective" ? file.values("/diagnostics/loss") : values_),
        rows_(file.has("/function/train") ? file.values("/data/targets") : Vector()),
        outputs_(file.has("/data") ? std::ssize(file.texts("/data/target")) : 0),
        target_(!rows_.isZero(0) ? rms(rows_) : least_size_of_function(*load_model(file))),
        decay_(file.config().flow.weight_decay) {}

  double at(Index frame, double error) const {
    // A model without data has no f, so the error is that of the weights w. Then |δJ| ≤ |∇J| |δw| to first
    // order, and |∇J| is the recorded speed.
    if (outputs_ == 0) {
      const Vector weights = file_.slab("/measure/weights", frame);
      const double length = std::max(target_, rms(weights)) * std::sqrt(file_.shape("/measure/weights")[2]);
      const double slope = file_.slab("/diagnostics/speed", frame)[0] + decay_ * length;
      return error * (length * slope + error * std::abs(values_[frame]));
    }
    const double size =
        rows_.size() > 0 ? std::max(target_, rms(file_.slab("/function/train", frame))) : target_;
    return error * (values_[frame] - losses_[frame]) +
           loss_.sensitivity(losses_[frame], error * size * std::sqrt(outputs_));
  }

 private:
  static double rms(const Vector& values) { return values.norm() / std::sqrt(values.size()); }

  const RunFile& file_;
  const LossFunction& loss_;
  Vector values_, losses_, rows_;
  Index outputs_;
  double target_, decay_;
};

}  // namespace

double error_bound(double tolerance) {
  return std::min(10 * tolerance, 3e-2);
}

std::string subject_of_error(const Config& config) {
  return kind_of(config).has.data ? "f" : "the particles";
}

double Accuracy::largest_error() const {
  double largest = std::nan("");
  for (const double error : errors) largest = std::fmax(largest, error);
  return largest;
}

double Accuracy::reliable_until() const {
  if (std::isnan(largest_error())) return std::nan("");
  const auto holding =
      std::ranges::find_if_not(errors, [&](double error) { return error <= bound; }) - errors.begin();
  return holding == 0 ? 0 : times[holding - 1];
}

std::string Accuracy::describe() const {
  if (std::isnan(largest_error())) return fmt::format("the error of {} was not measured", subject);
  if (!misses())
    return fmt::format("the measured error of {} is at most {:.2g}, within the bound of {:.2g}", subject,
                       largest_error(), bound);
  return fmt::format(
      "reliable only until t = {:.6g}; later the error of {} reaches {:.2g}, over the bound of {:.2g}",
      reliable_until(), subject, largest_error(), bound);
}

std::optional<std::string> Accuracy::doubt_at(double time) const {
  if (!misses() || time <= reliable_until()) return std::nullopt;
  return fmt::format("this is at t = {:.6g}, and the run is {}", time, describe());
}

Accuracy read_accuracy(const RunFile& file) {
  const Vector errors = file.has(error_dataset) ? file.part(error_dataset, std::nullopt, 0, file.frames())
                                                : Vector::Constant(file.frames(), std::nan(""));
  return {error_bound(file.config().solver.tolerance),
          {file.times().begin(), file.times().end()},
          {errors.begin(), errors.end()},
          subject_of_error(file.config())};
}

Vector loss_errors(const RunFile& file, const std::string& diagnostic) {
  const std::vector<double> errors = read_accuracy(file).errors;
  const LossUncertainty uncertainty(file, diagnostic);
  Vector changes(file.frames());
  for (Index frame = 0; frame < changes.size(); ++frame)
    changes[frame] = std::isfinite(errors[frame]) ? uncertainty.at(frame, errors[frame]) : errors[frame];
  return changes;
}

std::string reliable_digits(const RunFile& file, const std::string& diagnostic) {
  constexpr double most_digits = 9;
  const Index last = file.frames() - 1;
  const double value = file.slab("/diagnostics/" + diagnostic, last)[0];
  // The closing frame of an interrupted run has no measured error, so use that of the frame before.
  const std::vector<double> errors = read_accuracy(file).errors;
  const double error = std::isnan(errors[last]) && last > 0 ? errors[last - 1] : errors[last];
  if (std::isnan(error) || std::isnan(value)) return fmt::format("{:.9g}", value);
  if (std::isinf(error)) return "unknown";

  const double uncertainty = LossUncertainty(file, diagnostic).at(last, error);
  if (uncertainty == 0) return fmt::format("{:.9g}", value);
  // Keep the digits down to the first power of ten above the uncertainty: the last may be off by one.
  const double digits = std::floor(std::log10(std::abs(value))) + 1 - std::ceil(std::log10(uncertainty));
  if (digits >= 1) return fmt::format("{:.{}g}", value, static_cast<int>(std::min(digits, most_digits)));
  if (value < 0) return fmt::format("{:.1g} ± {:.1g}", value, uncertainty);
  const double unit = std::pow(10, std::floor(std::log10(value + uncertainty)));
  return fmt::format("< {:.1g}", std::ceil((value + uncertainty) / unit) * unit);
}

}  // namespace rhoflow
