#pragma once

#include <functional>

#include "activation/on_device.hpp"
#include "models/two_layer/field/device/device_field.hpp"

namespace rhoflow {

/// Inputs x on the device, and the sums over them and over particles. ReLU at small d has fused kernels, and
/// all else goes through cuBLAS, a panel of rows at a time.
class DeviceRows {
 public:
  DeviceRows(const Matrix& inputs, const Activation& activation);

  /// Takes other rows, such as the next batch, into the same memory if there are as many.
  void load(const Matrix& inputs);

  /// f on every row.
  Vector outputs(const DeviceView& particles) const;

  /// Given f on a panel's rows, which begin at `first`, returns a weight v for each.
  using Weigh = std::function<Vector(Index first, const Vector& function)>;
  /// Σ_i v_i σ′(x_i·Θ_j) x_i and Σ_i v_i σ(x_i·Θ_j).
  DeviceField::Derivatives correlate(const DeviceView& particles, const Weigh& weigh) const;

  /// σ and σ′, with a row for each particle, and a column for each of `count` rows from `first` on. `slopes`
  /// may be null.
  void activate(const cuda::Cloud& cloud, Index first, Index count, double* values, double* slopes) const;

 private:
  bool is_fused() const { return activation_.is_relu() && dim_ <= cuda::most_fused_dimension; }
  Index panel_rows(const DeviceView& particles) const;
  Vector panel_outputs(const DeviceView& particles, Index first, Index count, double* values,
                       double* slopes) const;

  Index count_ = 0, dim_ = 0;
  Index most_numbers_ = 0;  ///< That are known to fit. Asking the device is slow.
  Activation activation_;
  cuda::DeviceActivation function_;
  cuda::Array inputs_, spreads_;
};

/// network(), for particles and inputs on the host.
Vector network_on_device(ParticleView particles, const Matrix& inputs, const Activation& activation);

}  // namespace rhoflow
