#include "models/deep/system.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "activation/on_device.hpp"
#include "config/method.hpp"
#include "cuda/array.hpp"
#include "cuda/scope.hpp"
#include "data/footprint.hpp"
#include "model/batches.hpp"
#include "model/plain_rest.hpp"
#include "model/thermal_noise.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/panel_device.hpp"
#include "solvers/forwarding.hpp"
#include "solvers/methods.hpp"
#include "solvers/states.hpp"
#include "support/random.hpp"

namespace rhoflow::deep {
namespace {

// The sum of the squares in each array of a state.
class Squares {
 public:
  Squares(const Shape& shape, const Engine& engine) : arrays_(std::ssize(shape.arrays)), size_(shape.size()) {
    for (Index k = 0; k < arrays_; ++k) {
      const Blocks blocks{shape.arrays[k].size(), 1 << 14};
      for (Index block = 0; block < blocks.count(); ++block) {
        stretches_.push_back({shape.arrays[k].offset + blocks.first(block), blocks.length(block)});
        owners_.push_back(k);
      }
    }
    if (!engine.is_host()) on_device_.upload(stretches_.data(), std::ssize(stretches_));
  }

  Vector operator()(const Vector& state) const {
    Vector sums(stretches_.size());
    const auto add = [&](Index k) {
      sums[k] = state.segment(stretches_[k].first, stretches_[k].length).squaredNorm();
    };
    // A stepper asks for the speed while it accepts a step.
    const CancelScope unwatched(nullptr);
    parallel_for(sums.size(), product(size_, 8), std::cref(add));
    return by_array(std::move(sums));
  }
  Vector operator()(const cuda::Array& state) const {
    Vector sums(stretches_.size());
    sum_squares_on_device(state.data(), on_device_, sums.data());
    return by_array(std::move(sums));
  }

 private:
  Vector by_array(Vector of_stretches) const {
    if (of_stretches.size() == arrays_) return of_stretches;
    Vector sums = Vector::Zero(arrays_);
    for (Index k = 0; k < of_stretches.size(); ++k) sums[owners_[k]] += of_stretches[k];
    return sums;
  }

  Index arrays_, size_;
  std::vector<Stretch> stretches_;
  std::vector<Index> owners_;
  cuda::Buffer<Stretch> on_device_;
};

// Every rank holds the whole state, so to a stepper each is alone.
template <class State>
class NetworkSystem : public SystemOn<State> {
 public:
  NetworkSystem(const Setup& setup, const SolverSettings& settings)
      : setup_(setup),
        engine_(std::is_same_v<State, Vector> ? Engine::host(settings.precision) : Engine::gpu()),
        backprop_(*setup.network, setup.flow.loss, setup.ranks),
        batches_(setup.data, settings.training),
        noise_seed_(setup.noise_seed.value_or(settings.training.seed)),
        squares_(setup.shape(), engine_),
        first_squares_(squares_(setup.start)) {
    backprop_.keep(engine_, setup.rows().inputs);
    if (!engine_.is_host()) tables_.emplace(setup.flow.activation);
  }

  const Vector& start() const override { return setup_.start; }
  double velocity(const State& state, State& out) override { return velocity_on(setup_.rows(), state, out); }
  double batch_velocity(Index step, const State& state, State& out) override {
    return velocity_on(batches_.of_step(step), state, out);
  }
  double length(const State& change) const override { return length_from(squares_(change)); }

  // A change of length δ moves f by up to δ √K. That misses a small layer whose error grows with it later, so
  // each array's error also counts against its own size.
  double error_norm(const State& state, const State& error, double loss) const override {
    const Vector sizes = squares_(state), errors = squares_(error);
    double relative = 0;
    for (Index k = 0; k < sizes.size(); ++k) {
      const double size = std::max(sizes[k], 1e-30 * first_squares_[k]);
      if (size > 0 && setup_.shape().arrays[k].columns > 1) relative += errors[k] / size;
    }
    relative = std::sqrt(relative / static_cast<double>(sizes.size()));
    const double of_function = length_from(errors) * std::sqrt(setup_.traits.scales.rate()) /
                               std::max(target_scale(), std::sqrt(2 * loss));
    return std::isfinite(relative + of_function) ? std::max(relative, of_function) : HUGE_VAL;
  }

  TimeScales time_scales(const State& /*state*/) const override {
    const double rate = setup_.traits.scales.rate();
    return {2 * rate + setup_.flow.weight_decay, rate};
  }
  double speed_scale() const override { return setup_.traits.scales.speed(); }
  double target_scale() const override { return setup_.traits.scales.target; }
  Precision precision() const override { return engine_.precision(); }
  bool has_kinks() const override { return setup_.traits.has_kinks; }

  void apply_rates(State& velocity, bool divides) const override {
    for (Index k = 0; k < setup_.adam_scales.size(); ++k) {
      const WeightArray& array = setup_.shape().arrays[k];
      const double rate = setup_.adam_scales[k] * (array.pace > 0 ? array.pace : 1);
      scale_part(velocity, array.offset, array.size(), divides ? 1 / rate : rate);
    }
  }

  bool has_plain_steps() const override { return setup_.flow.temperature == 0; }

  void amend_step(Index step, double size, const State& state, State& change) const override {
    if (has_plain_steps()) return;
    Vector noise = Vector::Zero(state.size());
    for (const WeightArray& array : setup_.shape().arrays) {
      add_thermal_noise(noise_seed_, array.offset, step, setup_.flow.temperature * array.pace * size,
                        array.in(noise.data()));
    }
    change += 1.0 * State(noise);
  }

 private:
  double velocity_on(const Sample& sample, const State& state, State& out) {
    out.resize(state.size());
    return backprop_.velocity({engine_, state.data()}, sample, setup_.flow.weight_decay, out.data());
  }

  double length_from(const Vector& squares) const {
    double sum = 0;
    for (Index k = 0; k < squares.size(); ++k) {
      if (const double rate = setup_.shape().arrays[k].rate; rate > 0) sum += squares[k] / rate;
    }
    return std::sqrt(sum);
  }

  const Setup& setup_;
  const Engine& engine_;
  Backprop backprop_;
  Batches batches_;
  Index noise_seed_;
  Squares squares_;
  Vector first_squares_;
  std::optional<cuda::DeviceActivation> tables_;  ///< Keeps them on the device between passes.
};

void require_fit_for_gpu(const Setup& setup, const SolverSettings& settings, const Vector& weights) {
  constexpr Index compared_rows = 16;
  const Sample& rows = setup.rows();
  cuda::require_memory(device_bytes(setup.shape(), setup.data, !method_named(settings.method).has_fixed_step),
                       "the network", "make it smaller, or lower output.kernel_points");

  const Sample few =
      subset(rows, random_subset(rows.size(), std::min(rows.size(), compared_rows), 0, Purpose::row_subset));
  Backprop backprop(*setup.network, setup.flow.loss, Communicator::alone());
  const auto velocity_on = [&](const Engine& engine) {
    Vector velocity;
    backprop.velocity({engine, weights}, few, setup.flow.weight_decay, velocity);
    setup.scale_by_rates(velocity, -0.5);
    return velocity;
  };
  cuda::require_agreement("velocity", velocity_on(Engine::gpu()), velocity_on(Engine::host()),
                          setup.traits.scales.speed());
}

}  // namespace

double device_bytes(const Shape& shape, const Data& data, bool has_companion) {
  // A tape each for the run, its companion, their f and the records.
  constexpr double tapes = 4;
  const Index most_rows = std::max(data.train.value().size(), data.test ? data.test->size() : 0);
  const Index points = data.points.rows(), panel = std::min(most_rows, rows_of_device_panel(shape));
  return sizeof(double) *
         (product(has_companion ? 2 : 1, states_of_solver, shape.size()) +
          product(tapes * product(panel) + product(points), shape.numbers_per_row) +
          product(3, most_rows, data.input_dim()) + product(points, points, shape.kernel_parts + 2));
}

std::unique_ptr<Stepper> make_solver(const Setup& setup, const SolverSettings& settings,
                                     const Vector& weights, const Statistics& from) {
  std::unique_ptr<AnySystem> system;
  if (cuda::in_use()) {
    require_fit_for_gpu(setup, settings, weights);
    system = std::make_unique<NetworkSystem<cuda::Array>>(setup, settings);
  } else {
    system = std::make_unique<NetworkSystem<Vector>>(setup, settings);
  }
  auto stepper = make_stepper(*system, settings, weights, from);
  return std::make_unique<WithSystem<Stepper>>(std::move(system), std::move(stepper));
}

std::unique_ptr<RestCriteria> rest_criteria(const Setup& setup) {
  return plain_rest(std::make_unique<NetworkSystem<Vector>>(setup, SolverSettings()), setup.layout,
                    setup.flow.pace() * setup.flow.weight_decay);
}

}  // namespace rhoflow::deep
