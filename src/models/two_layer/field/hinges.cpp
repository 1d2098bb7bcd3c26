#include "models/two_layer/field/hinges.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/two_layer/field/simd/hinge_kernels.hpp"
#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Every hinge of every neuron, as a column: all of the first hinge, then all of the second.
struct Columns {
  enum Row { threshold, tail, density, length, bias, first_unit };

  Columns(MatrixView inner, bool has_bias, const Hinges& hinges)
      : inputs(inner.cols() - (has_bias ? 1 : 0)),
        count(inner.rows() * std::ssize(hinges)),
        numbers(Matrix::Zero(first_unit + inputs, simd::padded(count))) {
    numbers.row(threshold).setOnes();
    for (Index column = 0; column < count; ++column) {
      const Hinge& hinge = hinges[column / inner.rows()];
      const auto neuron = inner.row(column % inner.rows());
      const double size = std::abs(hinge.sign) * safe_norm(neuron.data(), inputs),
                   offset = (has_bias ? hinge.sign * neuron[inputs] : 0) - hinge.knot;
      // At Θ = 0 the gate is shut.
      const Threshold open(size == 0 ? (offset > 0 ? HUGE_VAL : -HUGE_VAL) : offset / size);
      numbers.col(column).head(first_unit) << open.value, std::min(open.probability, 1 - open.probability),
          open.density, size, offset;
      if (size != 0) numbers.col(column).tail(inputs) = hinge.sign * neuron.head(inputs) / size;
    }
  }

  simd::HingeNeurons view(Index first, Index columns) const {
    const auto row = [&](Row which) { return numbers.row(which).data() + first; };
    return {row(first_unit), row(threshold), row(tail), row(density),
            row(length),     row(bias),      columns,   numbers.cols()};
  }

  Index inputs, count;
  Matrix numbers;
};

}  // namespace

// The slope goes into the first ramp and its mirror image, since z − c = ReLU(z − c) − ReLU(c − z).
std::optional<Hinges> hinges_of(const Integrand& integrand) {
  const std::optional<SumOfRamps>& sum = integrand.as_ramps;
  if (!sum || sum->blur != 0 || sum->ramps.empty() ||
      std::ranges::any_of(sum->ramps, [](const Ramp& ramp) { return ramp.order != 0; })) {
    return std::nullopt;
  }
  Hinges hinges;
  for (const Ramp& ramp : sum->ramps) hinges.push_back({ramp.weight, 1, ramp.knot});
  const double knot = hinges.front().knot;
  hinges.front().weight += sum->slope;
  hinges.insert(hinges.end(), {{-sum->slope, -1, -knot}, {sum->offset + sum->slope * knot, 0, -1}});
  std::erase_if(hinges, [](const Hinge& hinge) { return hinge.weight == 0; });
  return hinges;
}

// Owen's integrand is even, and bounded up to its poles at ±i. So a Gauss–Legendre rule with n nodes on each
// side leaves (1 + √2)^(−4n).
HingePulls::HingePulls(Hinges own, bool has_bias, double precision)
    : own_(std::move(own)), has_bias_(has_bias) {
  const auto count = static_cast<Index>(std::ceil(std::log(10 / precision) / (4 * std::asinh(1))));
  const Eigen::ArrayXd n = Eigen::ArrayXd::LinSpaced(2 * count - 1, 1, product(2 * count - 1));
  const NormalRule legendre = gauss_rule(Vector(n / (4 * n.square() - 1).sqrt()));
  squares_ = legendre.nodes.head(count).square();
  weights_ = legendre.weights.head(count) / std::numbers::pi;
}

Matrix HingePulls::operator()(MatrixView probes, ParticleView sources, const Hinges& theirs,
                              const NormalRule& rings) const {
  const Columns own(probes, has_bias_, own_), plain(sources.inner(), has_bias_, theirs);
  const Index inputs = own.inputs, stride = own.numbers.cols();
  Eigen::RowVectorXd weights = Eigen::RowVectorXd::Zero(plain.numbers.cols());
  for (Index k = 0; k < std::ssize(theirs); ++k) {
    weights.segment(k * sources.count, sources.count) =
        theirs[k].weight * sources.mass().cwiseProduct(sources.outer());
  }
  Matrix sums = Matrix::Zero(inputs + 1, stride);
  for (Index ring = 0; ring < rings.nodes.size(); ++ring) {
    Columns pulling = plain;
    pulling.numbers.bottomRows(1) *= rings.nodes[ring];
    pulling.numbers.middleRows(Columns::length, 2) *= (rings.weights[ring] * weights).asDiagonal();
    for_each_block(
        {stride, 2 * simd::widest}, product(stride, plain.count, 200 + 60 * squares_.size() + 2 * inputs),
        [&](Index first, Index length) {
          simd::add_hinge_pulls(own.view(first, length), pulling.view(0, plain.count), inputs,
                                {squares_.data(), weights_.data(), squares_.size()}, sums.data() + first);
        });
  }

  Matrix pulls = Matrix::Zero(probes.rows(), probes.cols() + 1);
  for (Index column = 0; column < own.count; ++column) {
    const Hinge& hinge = own_[column / probes.rows()];
    const auto neuron = own.numbers.col(column);
    auto row = pulls.row(column % probes.rows());
    row.head(probes.cols()) += hinge.weight * hinge.sign * sums.col(column).head(probes.cols());
    // A ReLU is its own argument times its gate.
    row[probes.cols()] +=
        hinge.weight * (neuron[Columns::length] * neuron.tail(inputs).dot(sums.col(column).head(inputs)) +
                        neuron[Columns::bias] * sums(inputs, column));
  }
  return pulls;
}

}  // namespace rhoflow
