#include "models/perceptron/limit/mode_filters.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>

#include "model/batches.hpp"
#include "rhoflow/flow.hpp"
#include "solvers/methods.hpp"
#include "support/linear_flow.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// What the modes have in common.
struct Law {
  double rows;    // n
  double layers;  // k
  double decay;   // κ, times the layers' common rate.
};

// φ of the flow with weight decay, carried from one time to a later one. With a = (2k − 2)κ it solves
//     dφ/dt = e^(−at) (1 − λφ)/n − kκφ.
// In w = ∫ e^(−at) dt, counted back from the end T of an interval, the forcing adds
//     ∫ e^(−λw/n) (1 + a e^(aT) w)^(−kκ/a) dw / n.
// The second factor is smooth on intervals of length 1/a, and the first vanishes beyond λw/n = 40.
double carry_filter(const Law& law, double eigenvalue, double filter, double from, double to) {
  constexpr double last_efolds = 40, underflow = 700;
  const double rate = eigenvalue / law.rows, fading = (2 * law.layers - 2) * law.decay,
               shrinking = law.layers * law.decay;
  while (from < to && fading * from < underflow) {
    const double end = std::min(to, from + 1 / fading), at_end = std::exp(-fading * end);
    const double length = std::exp(-fading * from) * damped_time(fading, end - from);
    const auto forcing = [&](double w) {
      return std::exp(-rate * w - shrinking / fading * std::log1p(fading * w / at_end));
    };
    const double reach = rate * length > last_efolds ? last_efolds / rate : length;
    filter = std::exp(-shrinking * (end - from) - rate * length) * filter +
             boost::math::quadrature::gauss<double, 30>::integrate(forcing, 0.0, reach) / law.rows;
    from = end;
  }
  return std::exp(-shrinking * (to - from)) * filter;
}

// f₀ enters as in a flow without decay, on the clock τ = ∫ s^(2k − 2) dt.
void follow_flow(const Law& law, const Vector& eigenvalues, const std::vector<double>& times,
                 ModeFilters& filters) {
  for (Index frame = 0; frame < std::ssize(times); ++frame) {
    filters.shrinkage[frame] = law.decay > 0 ? std::exp(-law.decay * times[frame]) : 1;
    filters.share_of_start[frame] = std::pow(filters.shrinkage[frame], law.layers);
  }
  parallel_for(
      eigenvalues.size(), product(filters.of_start.size(), law.decay > 0 ? 3000 : 100), [&](Index k) {
        const double value = eigenvalues[k];
        double filter = 0;
        for (Index frame = 0; frame < std::ssize(times); ++frame) {
          const double time = std::isinf(times[frame]) && value == 0 ? 0 : times[frame];
          const double clock = damped_time((2 * law.layers - 2) * law.decay, time) / law.rows;
          const double kept = filters.share_of_start[frame];
          filters.of_start(frame, k) = kept * LinearMode{value, 1}.gain(0, clock);
          filters.start_left(frame, k) = kept * std::exp(-value * clock);
          filter = law.decay > 0 ? carry_filter(law, value, filter, frame > 0 ? times[frame - 1] : 0, time)
                                 : filters.of_start(frame, k);
          filters.of_targets(frame, k) = filter;
          filters.targets_left(frame, k) = law.decay > 0 ? 1 - value * filter : filters.start_left(frame, k);
        }
      });
}

// The weights are s W₀ + J₀ᵀ(α y − β f₀) in each mode, where J₀ is the Jacobian of f at the start. So
// φ = s^(k − 1) α and ψ = s^(k − 1) β. The state is s, then every α, then every β. It is linear in the
// weights, so the ordinary steppers take it through momentum and schedules just as they take a network.
class Modes : public System {
 public:
  Modes(const Law& law, const Vector& eigenvalues)
      : law_(law), eigenvalues_(eigenvalues), start_(Vector::Unit(1 + 2 * eigenvalues.size(), 0)) {}

  const Vector& start() const override { return start_; }

  double velocity(const Vector& state, Vector& out) override {
    const double scale = std::pow(state[0], law_.layers - 1);
    double squares = 0;
    out = -law_.decay * state;
    for (const auto& [first, source] : {std::pair<Index, double>{1, 1}, {1 + size(), state[0] * scale}}) {
      const auto residual = source - scale * eigenvalues_.array() * state.segment(first, size()).array();
      out.segment(first, size()).array() += scale / law_.rows * residual;
      squares += residual.square().mean();
    }
    return squares / 2;
  }

  double length(const Vector& change) const override { return change.norm(); }
  double error_norm(const Vector& /*state*/, const Vector& error, double /*loss*/) const override {
    return error.norm();
  }
  TimeScales time_scales(const Vector& /*state*/) const override { return {}; }

  void read(const Vector& state, Index frame, ModeFilters& filters) const {
    if (state[0] < 0)
      throw SolverFailure("a step of weight decay turns the weights round; lower solver.step");
    const double scale = std::pow(state[0], law_.layers - 1);
    const Vector of_targets = scale * state.segment(1, size()), of_start = scale * state.tail(size());
    filters.shrinkage[frame] = state[0];
    filters.share_of_start[frame] = state[0] * scale;
    filters.of_targets.row(frame) = of_targets;
    filters.of_start.row(frame) = of_start;
    filters.targets_left.row(frame) = 1 - eigenvalues_.array() * of_targets.array();
    filters.start_left.row(frame) = state[0] * scale - eigenvalues_.array() * of_start.array();
  }

 private:
  Index size() const { return eigenvalues_.size(); }

  Law law_;
  const Vector& eigenvalues_;
  Vector start_;
};

}  // namespace

ModeFilters mode_filters(const Config& config, const Data& data, const Vector& eigenvalues,
                         const std::vector<double>& times, const std::function<void()>& check_for_stop) {
  const Flow flow = make_flow(config);
  const Law law{product(eigenvalues.size()),
                product(std::max<Index>(std::ssize(config.network.hidden), 1) + 1),
                flow.weight_decay > 0 ? flow.common_decay().value() : 0};
  const Matrix blank(std::ssize(times), eigenvalues.size());
  ModeFilters filters{blank, blank, blank, blank, Vector(blank.rows()), Vector(blank.rows())};
  if (!config.has_fixed_step()) {
    follow_flow(law, eigenvalues, times, filters);
    return filters;
  }
  Modes modes(law, eigenvalues);
  SolverSettings settings = solver_settings(config, data);
  settings.method = "euler";
  const auto stepper = make_stepper(modes, settings, modes.start(), {});
  for (Index frame = 0; frame < blank.rows(); ++frame) {
    while (stepper->statistics().time < times[frame]) {
      check_for_stop();
      stepper->attempt(times[frame]);
    }
    modes.read(stepper->state(), frame, filters);
  }
  return filters;
}

}  // namespace rhoflow::deep
