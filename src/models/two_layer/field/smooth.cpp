#include "models/two_layer/field/smooth.hpp"

#include "activation/activation.hpp"
#include "cuda/scope.hpp"
#include "loss/loss.hpp"
#include "models/two_layer/field/device/device_rows.hpp"
#include "models/two_layer/field/flow.hpp"
#include "models/two_layer/field/misfit.hpp"
#include "panels/row_panels.hpp"

namespace rhoflow {

Vector network(ParticleView particles, const Matrix& inputs, const Activation& activation) {
  if (!cuda::in_use() || particles.total() == 0 || inputs.rows() == 0)
    return network_on_cpu(particles, inputs, activation);
  require_same_dimension(particles, inputs);
  return network_on_device(particles, inputs, activation);
}

namespace {

// `values(first, part)` gives v on the rows from `first`, where f is `part`.
template <class Values>
Vector correlate_with(const Activation& activation, ParticleView particles, const Matrix& inputs, Vector& out,
                      const Values& values) {
  out.resize(particles.count * (particles.dim + 1));
  Vector function(inputs.rows());
  Panels(SmoothPanel(activation))
      .correlate(particles, inputs, {out.data(), out.size()}, [&](Index first, const Vector& part) {
        function.segment(first, part.size()) = part;
        return values(first, part);
      });
  return function;
}

}  // namespace

Vector smooth_correlations(const Activation& activation, ParticleView particles, const Matrix& inputs,
                           const Vector& values, Vector& out) {
  return correlate_with(activation, particles, inputs, out, [&](Index first, const Vector& part) {
    return Misfit{values.segment(first, part.size())};
  });
}

Vector smooth_derivatives(const Flow& flow, ParticleView particles, const Sample& sample, Vector& out) {
  return correlate_with(flow.activation, particles, sample.inputs, out, [&](Index first, const Vector& part) {
    return misfit_of(flow.loss, sample.targets.segment(first, part.size()), part);
  });
}

SmoothField::SmoothField(const Sample& sample, const Flow& flow, Precision precision)
    : sample_(sample), flow_(flow), panels_(Panels(SmoothPanel(flow.activation))) {
  if (precision == Precision::single) panels_ = Panels(SmoothPanel<float>(flow.activation));
}

double SmoothField::derivatives(ParticleView particles, Vector& out) {
  out.resize(particles.count * (particles.dim + 1));
  const auto misfit = [&](Index first, const Vector& function) {
    return misfit_of(flow_.loss, sample_.targets.segment(first, function.size()), function);
  };
  return std::visit(
      [&](auto& panels) {
        return panels.correlate(particles, sample_.inputs, {out.data(), out.size()}, misfit);
      },
      panels_);
}

Particles SmoothField::correlations(const Vector& values, const Matrix& directions) {
  Particles probes(directions.rows(), directions.cols()), sums = probes;
  probes.inner() = directions;
  smooth_correlations(flow_.activation, probes, sample_.inputs, values, sums.weights());
  return sums;
}

double SmoothField::gradients(ParticleView particles, MatrixSpan out) {
  Vector both;
  const double loss = derivatives(particles, both);
  out = MatrixView(both.data(), particles.count, particles.dim);
  return loss;
}

double SmoothField::velocity(ParticleView particles, const Flow& flow, Vector& out) {
  require_own_terms(flow);
  const double loss = derivatives(particles, out);
  apply_flow(particles, flow, out);
  return loss;
}

Matrix SmoothField::potential_gradient(ParticleView particles, const Matrix& directions) {
  return correlations(misfit_of(flow_, sample_, particles).residual, directions).inner();
}

Vector SmoothField::potential(ParticleView particles, const Matrix& directions) {
  return correlations(misfit_of(flow_, sample_, particles).residual, directions).outer();
}

Vector SmoothField::target_potential(const Matrix& directions) {
  return correlations(sample_.targets, directions).outer();
}

Matrix SmoothField::interaction(const Matrix& a, const Matrix& b) {
  Matrix sum = Matrix::Zero(a.rows(), b.rows());
  for_each_panel(sample_.inputs, [&](Index, MatrixView rows) {
    dense::add_product(activations(flow_.activation, a, rows),
                       activations(flow_.activation, b, rows).transpose(), sum);
  });
  return -sum / sample_.size();
}

}  // namespace rhoflow
