#include "models/two_layer/field/device/device_rows.hpp"

#include "cuda/scope.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

DeviceRows::DeviceRows(const Matrix& inputs, const Activation& activation)
    : activation_(activation), function_(activation) {
  load(inputs);
}

void DeviceRows::load(const Matrix& inputs) {
  count_ = inputs.rows();
  dim_ = inputs.cols();
  if (inputs.size() > most_numbers_) {
    cuda::require_memory(product(inputs.size(), sizeof(double)), "the table of inputs", "use fewer rows");
    most_numbers_ = inputs.size();
  }
  inputs_.upload(inputs.data(), inputs.size());
  if (activation_.blob_width == 0) return;
  const Vector spreads = activation_.blob_width * inputs.rowwise().norm();
  spreads_.upload(spreads.data(), spreads.size());
}

// Every rank must have the same panels.
Index DeviceRows::panel_rows(const DeviceView& particles) const {
  const Index typical_count = cuda::divide_up(particles.sizes.total(), ranks_of(particles.sizes).size());
  return std::max<Index>(1, is_fused() ? count_ : std::min(cuda::most_in_panel / typical_count, count_));
}

void DeviceRows::activate(const cuda::Cloud& cloud, Index first, Index count, double* values,
                          double* slopes) const {
  cuda::multiply({.rows = cloud.count,
                  .columns = count,
                  .depth = dim_,
                  .a = {cloud.inner, dim_},
                  .b = {inputs_.data() + first * dim_, dim_, true},
                  .out = values,
                  .out_stride = count});
  function_.apply(values, slopes, cloud.count * count,
                  spreads_.size() > 0 ? spreads_.data() + first : nullptr, count);
}

Vector DeviceRows::panel_outputs(const DeviceView& particles, Index first, Index count, double* values,
                                 double* slopes) const {
  const cuda::Cloud& cloud = particles.cloud;
  cuda::Array sums;
  if (is_fused()) {
    sums = cuda::relu_outputs(cloud, inputs_.data() + first * dim_, count);
  } else {
    activate(cloud, first, count, values, slopes);
    cuda::Array weights(cloud.count);
    cuda::multiply_each(cloud.mass, cloud.outer, cloud.count, weights.data());
    sums.resize(count);
    cuda::multiply(
        {1, count, cloud.count, {weights.data(), cloud.count}, {values, count}, sums.data(), count});
  }
  Vector function = sums.on_host();
  ranks_of(particles.sizes).add_up(function);
  return function;
}

Vector DeviceRows::outputs(const DeviceView& particles) const {
  const Blocks panels{count_, panel_rows(particles)};
  cuda::Array values(is_fused() ? 0 : particles.cloud.count * panels.size);
  Vector function(count_);
  for_each_block(panels, 0, [&](Index first, Index count) {
    function.segment(first, count) = panel_outputs(particles, first, count, values.data(), nullptr);
  });
  return function;
}

DeviceField::Derivatives DeviceRows::correlate(const DeviceView& particles, const Weigh& weigh) const {
  const cuda::Cloud& cloud = particles.cloud;
  const Blocks panels{count_, panel_rows(particles)};
  cuda::Array values(is_fused() ? 0 : cloud.count * panels.size), slopes(values.size());
  DeviceField::Derivatives sums{cuda::Array(is_fused() ? 0 : cloud.count * dim_), cuda::Array(cloud.count)};
  for_each_block(panels, 0, [&](Index first, Index count) {
    const cuda::Array weights(
        weigh(first, panel_outputs(particles, first, count, values.data(), slopes.data())));
    const double* rows = inputs_.data() + first * dim_;
    if (is_fused()) {
      sums.gradients = cuda::relu_gradients(cloud, rows, weights.data(), count);
      return;
    }
    cuda::Array weighted(count * dim_);
    cuda::scale_rows(rows, weights.data(), count, dim_, weighted.data());
    const auto add = [&](const cuda::Array& features, const cuda::Array& factors, Index width,
                         cuda::Array& sum) {
      cuda::multiply({cloud.count,
                      width,
                      count,
                      {features.data(), count},
                      {factors.data(), width},
                      sum.data(),
                      width,
                      1,
                      first > 0 ? 1.0 : 0.0});
    };
    add(slopes, weighted, dim_, sums.gradients);
    if (!activation_.is_homogeneous()) add(values, weights, 1, sums.potentials);
  });
  if (activation_.is_homogeneous())
    sums.potentials = cuda::row_dots(cloud.inner, sums.gradients.data(), cloud.count, dim_);
  return sums;
}

Vector network_on_device(ParticleView particles, const Matrix& inputs, const Activation& activation) {
  return DeviceRows(inputs, activation).outputs(DeviceMasses(particles).with(weights_on_device(particles)));
}

}  // namespace rhoflow
