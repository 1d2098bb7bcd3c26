#include "models/two_layer/field/gated_moments.hpp"

#include <cmath>
#include <vector>

#include "activation/gaussian/bivariate.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// What two of Owen's T and two error functions cost, in multiplications.
constexpr Index gated_pair_cost = 2000;

// σ(x·Θ) = σ(length · z·unit + bias), which is open where z·unit exceeds −bias/length.
struct GatedNeuron {
  Eigen::RowVectorXd unit;
  Threshold threshold;
};

std::vector<GatedNeuron> neurons_at(const Matrix& inner) {
  const Index inputs = inner.cols() - 1;
  std::vector<GatedNeuron> neurons;
  for (Index j = 0; j < inner.rows(); ++j) {
    const double length = safe_norm(inner.row(j).data(), inputs), bias = inner(j, inputs);
    // At Θ = 0 the gate is shut.
    const double reach = length > 0 ? bias / length : (bias > 0 ? HUGE_VAL : -HUGE_VAL);
    neurons.push_back({inner.row(j).head(inputs) / (length > 0 ? length : 1), Threshold(reach)});
  }
  return neurons;
}

// E[x xᵀ] over the quadrant. By Stein's identity each of its two edges adds a term.
Matrix second_moments(const GatedNeuron& a, const GatedNeuron& b) {
  const Index inputs = a.unit.size();
  const Quadrant both = quadrant(a.threshold, b.threshold, a.unit.dot(b.unit));
  Matrix moments = both.probability * Matrix::Identity(inputs + 1, inputs + 1);
  const auto add_edge = [&](const GatedNeuron& own, const GatedNeuron& other, const Quadrant::Edge& edge) {
    Eigen::RowVectorXd mean(inputs + 1);
    mean << -own.threshold.value * edge.other_open * own.unit, edge.other_open;
    if (both.sine > 0)
      mean.head(inputs) += edge.other_density / both.sine * (other.unit - both.correlation * own.unit);
    moments.topRows(inputs) += own.threshold.density * own.unit.transpose() * mean;
  };
  add_edge(a, b, both.first);
  add_edge(b, a, both.second);
  moments.row(inputs).head(inputs) = moments.col(inputs).head(inputs).transpose();
  return moments;
}

}  // namespace

Matrix gated_moments(const Matrix& inner, bool has_bias) {
  const Index count = inner.rows(), dim = inner.cols();
  Matrix with_bias = Matrix::Zero(count, has_bias ? dim : dim + 1);
  with_bias.leftCols(dim) = inner;
  const std::vector<GatedNeuron> neurons = neurons_at(with_bias);
  Matrix moments(count * dim, count * dim);
  parallel_for(count, product(count, count, gated_pair_cost), [&](Index j) {
    for (Index k = 0; k < count; ++k)
      moments.block(j * dim, k * dim, dim, dim) =
          second_moments(neurons[j], neurons[k]).topLeftCorner(dim, dim);
  });
  return moments;
}

}  // namespace rhoflow
