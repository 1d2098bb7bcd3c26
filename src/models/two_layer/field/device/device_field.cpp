#include "models/two_layer/field/device/device_field.hpp"

#include <optional>

#include "cuda/scope.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/field/device/device_rows.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/sampled.hpp"
#include "models/two_layer/measure/merged.hpp"
#include "models/two_layer/measure/shard.hpp"

namespace rhoflow {
namespace {

// A row's loss and residual are taken on the host.
class SampleOnDevice : public DeviceField {
 public:
  SampleOnDevice(const Sample& sample, Flow flow, std::unique_ptr<Field> cpu, bool has_fixed_rows)
      : DeviceField(std::move(cpu)),
        sample_(sample),
        flow_(std::move(flow)),
        has_fixed_rows_(has_fixed_rows) {}

  Derivatives derivatives(const DeviceView& particles) override {
    const auto size = static_cast<double>(sample_.size());
    double total = 0;
    Derivatives sums = rows().correlate(particles, [&](Index first, const Vector& function) -> Vector {
      const Misfit misfit = misfit_of(flow_.loss, sample_.targets.segment(first, function.size()), function);
      total += misfit.total;
      return misfit.residual / size;
    });
    sums.loss = total / size;
    return sums;
  }

 private:
  Derivatives pulls(const DeviceView& particles, const DeviceView& probes) override {
    const Vector weights =
        misfit_of(flow_.loss, sample_.targets, rows().outputs(particles)).residual / sample_.size();
    return rows().correlate(probes, [&](Index first, const Vector& unused) -> Vector {
      return weights.segment(first, unused.size());
    });
  }

  const DeviceRows& rows() {
    if (!rows_) return rows_.emplace(sample_.inputs, flow_.activation);
    if (!has_fixed_rows_) rows_->load(sample_.inputs);
    return *rows_;
  }

  const Sample& sample_;
  Flow flow_;
  bool has_fixed_rows_;
  std::optional<DeviceRows> rows_;
};

// As PopulationField. On ranks, each gathers all the ridges, and computes the pull on its own.
class PopulationOnDevice : public DeviceField {
 public:
  explicit PopulationOnDevice(const Problem& problem)
      : DeviceField(make_cpu_field(problem)), dim_(problem.dim()), noise_(problem.noise) {
    const Particles teacher = merge_parallel(problem.teacher.value());
    teacher_ = ridges_of(DeviceMasses(teacher).with(weights_on_device(teacher)), 1);
  }

  Derivatives derivatives(const DeviceView& particles) override {
    const Communicator& ranks = ranks_of(particles.sizes);
    const cuda::Array own = ridges_of(particles, -1), residual = with_teacher(own, ranks);
    Derivatives sums = pulls_on(particles, own, residual);
    double square = energy(own, sums.gradients);
    if (ranks.is_lead() && teacher_.size() > 0) square += energy(teacher_, pulls_of(teacher_, residual));
    square = ranks.sum(square);
    // Near a perfect fit the terms cancel to rounding, of either sign.
    sums.loss = ((square < 0 ? 0 : square) + noise_ * noise_) / 2;
    return sums;
  }

 private:
  Derivatives pulls(const DeviceView& particles, const DeviceView& probes) override {
    return pulls_on(probes, ridges_of(probes, 1),
                    with_teacher(ridges_of(particles, -1), ranks_of(particles.sizes)));
  }

  Index count_of(const cuda::Array& ridges) const { return ridges.size() / (dim_ + 1); }

  cuda::Array ridges_of(const DeviceView& particles, double sign) const {
    cuda::Array ridges(particles.cloud.count * (dim_ + 1));
    cuda::write_ridges(particles.cloud, sign, ridges.data());
    return ridges;
  }

  cuda::Array with_teacher(const cuda::Array& own, const Communicator& ranks) const {
    const cuda::Array gathered = ranks.size() > 1 ? cuda::Array(ranks.join(own.on_host())) : cuda::Array();
    const cuda::Array& network = ranks.size() > 1 ? gathered : own;
    cuda::Array all(teacher_.size() + network.size());
    cuda::copy(all.data(), teacher_.data(), teacher_.size(), cuda::Direction::within_device);
    cuda::copy(all.data() + teacher_.size(), network.data(), network.size(), cuda::Direction::within_device);
    return all;
  }

  cuda::Array pulls_of(const cuda::Array& probes, const cuda::Array& sources) const {
    return cuda::ridge_pulls(probes.data(), count_of(probes), sources.data(), count_of(sources), dim_);
  }

  Derivatives pulls_on(const DeviceView& probes, const cuda::Array& ridges,
                       const cuda::Array& sources) const {
    cuda::Array gradients = pulls_of(ridges, sources);
    cuda::Array potentials = cuda::row_dots(probes.cloud.inner, gradients.data(), probes.cloud.count, dim_);
    return {std::move(gradients), std::move(potentials)};
  }

  double energy(const cuda::Array& ridges, const cuda::Array& pulls) const {
    return cuda::ridge_energy(ridges.data(), pulls.data(), count_of(ridges), dim_);
  }

  Index dim_;
  double noise_;
  cuda::Array teacher_;
};

}  // namespace

DeviceMasses::DeviceMasses(ParticleView particles)
    : sizes_{.count = particles.count, .dim = particles.dim, .shard = particles.shard} {
  mass_.upload(particles.masses, particles.count);
}

DeviceView DeviceMasses::with(const cuda::Array& weights) const {
  return {
      {weights.data(), weights.data() + sizes_.count * sizes_.dim, mass_.data(), sizes_.count, sizes_.dim},
      sizes_};
}

cuda::Array weights_on_device(ParticleView particles) {
  cuda::Array weights;
  weights.upload(particles.weights, particles.count * (particles.dim + 1));
  return weights;
}

DeviceMoments::DeviceMoments(const DeviceView& particles) {
  Vector sums = VectorView(cuda::moment_sums(particles.cloud).data(), 3);
  ranks_of(particles.sizes).add_up(sums);
  inner = sums[0];
  outer = sums[1];
  paths = sums[2];
}

double DeviceField::velocity(const DeviceView& particles, const Flow& flow, cuda::Array& out) {
  const Derivatives sums = derivatives(particles);
  out.resize(sums.gradients.size() + sums.potentials.size());
  cuda::flow_velocity(
      particles.cloud,
      {flow.trains_inner ? flow.inner_rate : 0, flow.trains_outer ? flow.outer_rate : 0, flow.weight_decay},
      sums.gradients.data(), sums.potentials.data(), out.data());
  return sums.loss;
}

double DeviceField::gradients(ParticleView particles, MatrixSpan out) {
  if (particles.count == 0) return cpu_->gradients(particles, out);
  const Derivatives sums = derivatives(DeviceMasses(particles).with(weights_on_device(particles)));
  sums.gradients.download(out.data());
  return sums.loss;
}

double DeviceField::velocity(ParticleView particles, const Flow& flow, Vector& out) {
  require_own_terms(flow);
  const Derivatives sums = derivatives(DeviceMasses(particles).with(weights_on_device(particles)));
  out.resize(sums.gradients.size() + sums.potentials.size());
  sums.gradients.download(out.data());
  sums.potentials.download(out.data() + sums.gradients.size());
  apply_flow(particles, flow, out);
  return sums.loss;
}

DeviceField::Derivatives DeviceField::pulls_at(ParticleView particles, const Matrix& directions) {
  Particles probes(directions.rows(), directions.cols());
  probes.inner() = directions;
  return pulls(DeviceMasses(particles).with(weights_on_device(particles)),
               DeviceMasses(probes).with(weights_on_device(probes)));
}

Matrix DeviceField::potential_gradient(ParticleView particles, const Matrix& directions) {
  if (particles.count == 0 || directions.rows() == 0) return cpu_->potential_gradient(particles, directions);
  return pulls_at(particles, directions).gradients.on_host(directions.rows(), directions.cols());
}

Vector DeviceField::potential(ParticleView particles, const Matrix& directions) {
  if (particles.count == 0 || directions.rows() == 0) return cpu_->potential(particles, directions);
  return pulls_at(particles, directions).potentials.on_host();
}

// In two dimensions the CPU's population field takes O(m log m) time, against O(m²) here.
bool uses_gpu(const Problem& problem) {
  return cuda::in_use() && !has_orbit_field(problem) &&
         (!problem.is_population() || problem.dim() != 2 || problem.encoding.bias ||
          !has_relu_fields(problem));
}

bool has_device_field(const Problem& problem) {
  return uses_gpu(problem) &&
         (!problem.is_population() ||
          (has_relu_fields(problem) && !problem.encoding.bias && problem.hermite_degrees.empty()));
}

std::unique_ptr<DeviceField> make_device_field(const Problem& problem) {
  if (!problem.train) return std::make_unique<PopulationOnDevice>(problem);
  return std::make_unique<SampleOnDevice>(*problem.train, problem.flow, make_cpu_field(problem), true);
}

std::unique_ptr<DeviceField> make_batch_field_on_device(const Sample& batch, const Flow& flow) {
  return std::make_unique<SampleOnDevice>(batch, flow, make_sampled_field(batch, flow), false);
}

}  // namespace rhoflow
