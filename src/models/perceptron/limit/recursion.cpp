#include "models/perceptron/limit/recursion.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "activation/gaussian/expectations.hpp"
#include "models/perceptron/parameterisation.hpp"
#include "rhoflow/flow.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

// Within this of ±1 a correlation is ±1 and rounding. Across a kink that rounding would show as its root.
constexpr double parallel_gap = 0x1p-47;
constexpr double error_of_means = 1e-14, error_of_correlation = 0x1p-52;

Eigen::Array2d means_of(const GaussianNeuron& u, const GaussianNeuron& v, double correlation) {
  const PairMeans means = expect<2>(u, v, correlation);
  return {means(0, 0), means(1, 1)};
}

}  // namespace

CorrelationTable::CorrelationTable(const Integrand& integrand) {
  const GaussianNeuron unit(integrand, 0, 1);
  for (const double sign : {1.0, -1.0}) {
    for (int piece = 0; piece < pieces; ++piece) {
      Eigen::Matrix<double, terms, terms> powers;
      Eigen::Matrix<double, terms, 2> values;
      for (int node = 0; node < terms; ++node) {
        const double root = (piece + (1 - std::cos(std::numbers::pi * node / (terms - 1))) / 2) / pieces;
        const double size = 1 - root * root, place = std::sqrt(1 - size) * pieces - piece;
        for (int k = 0; k < terms; ++k) powers(node, k) = std::pow(place, k);
        values.row(node) = means_of(unit, unit, sign * size);
      }
      polynomials_.emplace_back(powers.partialPivLu().solve(values).transpose());
    }
  }
}

inline Eigen::Array2d CorrelationTable::operator()(double correlation) const {
  const double root = std::sqrt(1 - std::abs(correlation)) * pieces;
  const int piece = root < pieces ? static_cast<int>(root) : pieces - 1;
  const auto& polynomial = polynomials_[correlation < 0 ? pieces + piece : piece];
  const double place = root - piece;
  Eigen::Array2d sum = polynomial.col(terms - 1);
  for (int k = terms - 2; k >= 0; --k) sum = sum * place + polynomial.col(k);
  return sum;
}

Recursion::Recursion(const Config& config)
    : integrand_(make_flow(config).activation),
      depth_(std::max<Index>(std::ssize(config.network.hidden), 1)),
      weight_variance_(std::pow(config.network.gain.value(), 2)),
      bias_variances_(depth_ + 1),
      inner_pace_(make_flow(config).inner_pace()),
      outer_pace_(make_flow(config).outer_pace()) {
  if (make_flow(config).activation.is_homogeneous()) table_.emplace(integrand_);
  std::ranges::transform(layer_scales(config.network, std::vector<Index>(depth_ + 2, 1)),
                         bias_variances_.begin(),
                         [](const LayerScale& scale) { return scale.bias * scale.bias; });
}

inline Eigen::Array2d Recursion::means(const Heights& a, Index i, const Heights& b, Index j,
                                       double correlation) const {
  if (!table_) return means_of(a.neurons[i], b.neurons[j], correlation);
  return (*table_)(correlation)*Eigen::Array2d(a.deviations[i] * b.deviations[j], 1);
}

Vector Recursion::first_variances(const Matrix& inputs) const {
  return weight_variance_ / product(inputs.cols()) * inputs.rowwise().squaredNorm().array() +
         bias_variances_[0];
}

Recursion::Heights Recursion::advance(Index layer, Vector& variances, Index partners) const {
  Heights heights{variances.cwiseSqrt(), {}, std::vector<GaussianNeuron>(table_ ? 0 : variances.size())};
  heights.inverses = (variances.array() > 0).select(heights.deviations.cwiseInverse(), 0);
  parallel_for(variances.size(), product(heights.neurons.size(), 1e5), [&](Index i) {
    if (!table_)
      heights.neurons[i] =
          GaussianNeuron(integrand_, 0, heights.deviations[i], longest_series(integrand_, partners));
    variances[i] = weight_variance_ * means(heights, i, heights, i, 1)[0] + bias_variances_[layer + 1];
  });
  if (!variances.allFinite()) throw SolverFailure("the variance of a layer overflows");
  return heights;
}

Vector Recursion::variances(const Matrix& inputs) const {
  Vector variances = first_variances(inputs);
  for (Index layer = 0; layer < depth_; ++layer) advance(layer, variances, 1);
  return variances;
}

LazyKernels Recursion::kernels(const Matrix& a, const Matrix& b, bool is_symmetric,
                               LayerKernels* layers) const {
  LazyKernels made{Matrix(a.rows(), b.rows()), Matrix(a.rows(), b.rows())};
  const auto columns = [&](Index row) { return is_symmetric ? row + 1 : b.rows(); };
  for_each_block({a.rows(), 128}, product(made.tangent.size(), a.cols()), [&](Index first, Index count) {
    const Index width = columns(first + count - 1);
    auto panel = made.covariance.block(first, 0, count, width);
    dense::row_products(a.middleRows(first, count), b.topRows(width), panel);
    panel = weight_variance_ / product(a.cols()) * panel.array() + bias_variances_[0];
    made.tangent.block(first, 0, count, width) = inner_pace_ * panel;
  });

  const auto mirrored = [](Matrix lower) {
    dense::mirror(lower);
    return lower;
  };
  // E σ(u)σ(v) and g² E σ′(u)σ′(v), if the layers are wanted.
  Matrix values(layers != nullptr ? a.rows() : 0, b.rows()), slopes(values.rows(), values.cols());
  if (layers != nullptr) layers->parts = {mirrored(made.tangent)};

  Vector a_variances = first_variances(a), b_variances = first_variances(b), gaps = Vector::Ones(a.rows());
  for (Index layer = 0; layer < depth_; ++layer) {
    const Heights down = advance(layer, a_variances, b.rows()),
                  other = is_symmetric ? Heights{} : advance(layer, b_variances, a.rows());
    const double pace = layer + 1 == depth_ ? outer_pace_ : inner_pace_;
    const Heights& across = is_symmetric ? down : other;
    parallel_for(a.rows(), product(made.tangent.size(), table_ ? 20 : 400), [&](Index i) {
      double *covariance = made.covariance.row(i).data(), *tangent = made.tangent.row(i).data();
      double least_gap = gaps[i];
      for (Index j = 0, end = columns(i); j < end; ++j) {
        double correlation = covariance[j] * down.inverses[i] * across.inverses[j];
        const double gap = 1 - std::abs(correlation);
        if (gap < parallel_gap) {
          correlation = std::copysign(1.0, correlation);
        } else {
          least_gap = std::min(least_gap, gap);
        }
        const Eigen::Array2d both = weight_variance_ * means(down, i, across, j, correlation);
        covariance[j] = both[0] + bias_variances_[layer + 1];
        tangent[j] = pace * covariance[j] + both[1] * tangent[j];
        if (layers == nullptr) continue;
        values(i, j) = both[0] / weight_variance_;
        slopes(i, j) = both[1];
      }
      gaps[i] = least_gap;
    });
    if (layers == nullptr) continue;
    dense::mirror(slopes);
    for (Matrix& part : layers->parts) part.array() *= slopes.array();
    layers->parts.emplace_back(pace * mirrored(made.covariance));
    layers->of_features.push_back(mirrored(values));
  }
  if (is_symmetric)
    parallel_for(2, product(made.tangent.size(), 10),
                 [&](Index k) { dense::mirror(k == 0 ? made.covariance : made.tangent); });
  // A kink turns the rounding of a correlation into that of an angle.
  const bool has_kinks = !integrand_.breaks.empty() && gaps.size() > 0;
  const double of_angles = has_kinks ? error_of_correlation / std::sqrt(gaps.minCoeff()) : 0;
  made.rounding = product(depth_, error_of_means + of_angles);
  return made;
}

}  // namespace rhoflow::deep
