#include "solvers/two_layer/device_system.hpp"

#include <cmath>

#include "models/two_layer/field/device/device_field.hpp"
#include "solvers/states.hpp"

namespace rhoflow {
namespace {

class DeviceParticleSystem : public ParticleTraits<cuda::Array> {
 public:
  DeviceParticleSystem(const Problem& problem, const Particles& particles, const Training& training)
      : ParticleTraits(problem, particles, training),
        masses_(particles),
        field_(make_device_field(problem)) {}

  double velocity(const cuda::Array& state, cuda::Array& out) override {
    return field_->velocity(masses_.with(state), problem_.flow, out);
  }

  double batch_velocity(Index step, const cuda::Array& state, cuda::Array& out) override {
    if (!batch_field_) batch_field_ = make_batch_field_on_device(batch_, problem_.flow);
    batch_ = batches_.of_step(step);
    return batch_field_->velocity(masses_.with(state), problem_.flow, out);
  }

  double length(const cuda::Array& change) const override { return std::sqrt(second_moment(change)); }

  double speed(const cuda::Array& velocity) const override {
    const DeviceMoments moments(masses_.with(velocity));
    return std::sqrt(moments.inner / problem_.flow.inner_rate + moments.outer / problem_.flow.outer_rate);
  }

  double error_norm(const cuda::Array& state, const cuda::Array& error, double loss) const override {
    return norm_(masses_.with(state), masses_.with(error), loss);
  }

  TimeScales time_scales(const cuda::Array& state) const override {
    return time_scales_of(problem_, second_moment(state));
  }

  void apply_rates(cuda::Array& velocity, bool divides) const override {
    const auto apply = [&](Index first, Index size, double rate) {
      scale_part(velocity, first, size, divides ? 1 / rate : rate);
    };
    const Index count = problem_.start.count(), inner_size = velocity.size() - count;
    apply(0, inner_size, problem_.flow.inner_rate);
    apply(inner_size, count, problem_.flow.outer_rate);
  }

 private:
  double second_moment(const cuda::Array& weights) const {
    const DeviceMoments moments(masses_.with(weights));
    return moments.inner + moments.outer;
  }

  DeviceMasses masses_;
  std::unique_ptr<DeviceField> field_, batch_field_;
};

}  // namespace

bool has_device_system(const Problem& problem) {
  const Flow& flow = problem.flow;
  return has_device_field(problem) && !flow.spherical && flow.temperature == 0 && flow.path_penalty == 0;
}

std::unique_ptr<ParticleTraits<cuda::Array>> make_device_system(const Problem& problem,
                                                                const Particles& particles,
                                                                const Training& training) {
  return std::make_unique<DeviceParticleSystem>(problem, particles, training);
}

}  // namespace rhoflow
