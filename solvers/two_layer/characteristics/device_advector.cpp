#include "solvers/two_layer/characteristics/device_advector.hpp"

#include <cmath>

#include "models/two_layer/field/device/device_rows.hpp"
#include "models/two_layer/kinks/device/device_planes.hpp"
#include "models/two_layer/measure/shard.hpp"

namespace rhoflow {

struct AdvectionState::OnDevice {
  cuda::Array weights, excess;
  DeviceMoments moments;
};

namespace {

// A state's own `weights` and `excess` are empty until they are fetched.
class DeviceAdvector : public Advector {
 public:
  DeviceAdvector(const Problem& problem, const Planes& planes, WalkerPool& walker_pool)
      : Advector(problem, planes, walker_pool),
        device_planes_(planes),
        rows_(problem.train->inputs, problem.flow.activation),
        masses_(problem.start) {}

  void take_in(AdvectionState& state) const override {
    place(cuda::Array(state.weights), cuda::Array(state.excess), state);
  }

  void fetch(AdvectionState& state) const override {
    if (state.weights.size() > 0) return;
    Vector weights = state.on_device->weights.on_host();
    state.excess = state.on_device->excess.on_host();
    state.weights = std::move(weights);
  }

  bool advect(const AdvectionState& from, const Vector& mean_residual, double time,
              AdvectionState& to) override {
    if (!mean_residual.allFinite()) return false;
    const FrozenResidual residual(planes_, mean_residual);
    const AdvectionState::OnDevice& old = *from.on_device;
    cuda::Array weights(old.weights.size()), excess(old.excess.size());
    cuda::Buffer<std::uint8_t> is_moved(excess.size());
    if (allows_straight_moves(time)) {
      cuda::move_straight(device_planes_.with(residual.pulls(1)), view(from).cloud,
                          {old.excess.data(), time, std::exp(-problem_.flow.weight_decay * time),
                           weights.data(), excess.data()},
                          is_moved.data());
    } else {
      is_moved.upload(std::vector<std::uint8_t>(excess.size(), 0).data(), excess.size());
    }
    const bool is_followed = walk_rest(old, cuda::places_of_zeros(is_moved), residual, time, weights, excess);
    if (ranks_of(problem_.start).any(!is_followed)) return false;
    place(std::move(weights), std::move(excess), to);
    to.weights = to.excess = Vector();
    set_misfit(function(to), to);
    return std::isfinite(to.loss);
  }

  double inner_moment(const AdvectionState& state) const override { return state.on_device->moments.inner; }
  double outer_moment(const AdvectionState& state) const override { return state.on_device->moments.outer; }
  double path_moment(const AdvectionState& state) const override { return state.on_device->moments.paths; }
  double penalty(const AdvectionState& state) const override {
    return problem_.flow.weight_decay > 0 ? problem_.flow.weight_decay / 2 * second_moment(state) : 0;
  }

  double error(const ErrorNorm& norm, const AdvectionState& state, const AdvectionState& other,
               double loss) const override {
    return norm(view(state), masses_.with(other.on_device->weights - state.on_device->weights), loss);
  }

  double squared_distance(AdvectionState& spoiled, const AdvectionState& other) const override {
    const DeviceMoments moments(masses_.with(spoiled.on_device->weights - other.on_device->weights));
    return moments.inner + moments.outer;
  }

 private:
  DeviceView view(const AdvectionState& state) const { return masses_.with(state.on_device->weights); }

  void place(cuda::Array weights, cuda::Array excess, AdvectionState& state) const {
    const DeviceMoments moments(masses_.with(weights));
    state.on_device = std::make_shared<const AdvectionState::OnDevice>(
        AdvectionState::OnDevice{std::move(weights), std::move(excess), moments});
  }

  Vector function(AdvectionState& state) const override {
    if (!state.on_device) take_in(state);
    return rows_.outputs(view(state));
  }

  // Moves the listed particles on the host. Their Θ, θ and excess are copied there and back in one array.
  bool walk_rest(const AdvectionState::OnDevice& old, const cuda::Buffer<Index>& listed,
                 const FrozenResidual& residual, double time, cuda::Array& weights, cuda::Array& excess) {
    const Index total = excess.size(), count = listed.size(), dim = problem_.dim();
    if (count == 0) return true;
    cuda::Array packed(count * (dim + 2));
    double *inner = packed.data(), *outer = inner + count * dim, *own_excess = outer + count;
    cuda::gather_rows(old.weights.data(), dim, listed, inner);
    cuda::gather_rows(old.weights.data() + total * dim, 1, listed, outer);
    cuda::gather_rows(old.excess.data(), 1, listed, own_excess);

    const Vector before = packed.on_host();
    Vector after(before.size());
    const std::vector<Index> places = listed.downloaded();
    const Index at_excess = count * (dim + 1);
    if (!walk_all({.particles = {.weights = before.data(), .count = count, .dim = dim},
                   .excess = before.data() + at_excess,
                   .new_weights = after.data(),
                   .new_excess = after.data() + at_excess,
                   .places = places.data()},
                  residual, time)) {
      return false;
    }
    cuda::copy(packed.data(), after.data(), after.size(), cuda::Direction::to_device);
    cuda::scatter_rows(inner, dim, listed, weights.data());
    cuda::scatter_rows(outer, 1, listed, weights.data() + total * dim);
    cuda::scatter_rows(own_excess, 1, listed, excess.data());
    return true;
  }

  DevicePlanes device_planes_;
  DeviceRows rows_;
  DeviceMasses masses_;
};

}  // namespace

std::unique_ptr<Advector> make_advector(const Problem& problem, const Planes& planes,
                                        WalkerPool& walker_pool) {
  if (problem.flow.trains_both() && DevicePlanes::can_hold(planes))
    return std::make_unique<DeviceAdvector>(problem, planes, walker_pool);
  return std::make_unique<Advector>(problem, planes, walker_pool);
}

}  // namespace rhoflow
