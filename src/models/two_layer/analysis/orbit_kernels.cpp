// By the Funk–Hecke formula, two functions of the heights at x and at x′ have the mean product
//
//     E_ω[F(x) G(x′)] = Σ F_n G_n P_n(t),
//
// where F_n and G_n are their coefficients in the polynomials of η, t is the cosine between the two inputs'
// parts x_⊥, and P_n is Gegenbauer's polynomial with P_n(1) = 1.
#include "models/two_layer/analysis/orbit_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/field/orbit_heights.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// With many orbits, the errors from ignoring the breaks of σ mostly cancel in the sum, and the time check
// measures what is left. With few they do not cancel, and exact integration is affordable. So it is for a few
// inputs of a reader's, which no check has seen.
Averager::Breaks breaks_for(const Orbits& orbits, Index count, Index inputs) {
  constexpr Index few_orbits = 16, few_heights = 50'000;
  if (count <= few_orbits || (orbits.is_stored && count * inputs <= few_heights))
    return Averager::Breaks::cut;
  return orbits.is_check ? Averager::Breaks::ignored_finely : Averager::Breaks::ignored;
}

// P_0, P_1, … at the cosines, one after the other.
class Gegenbauer {
 public:
  Gegenbauer(const Matrix& cosines, double dim)
      : cosines_(cosines), dim_(dim), now_(Matrix::Ones(cosines.rows(), cosines.cols())), before_(now_) {}

  const Matrix& now() const { return now_; }
  void advance() {
    const double back = n_ == 0 ? 0 : n_ / (n_ + dim_ - 2);
    before_ = (1 + back) * cosines_.cwiseProduct(now_) - back * before_;
    now_.swap(before_);
    ++n_;
  }

 private:
  const Matrix& cosines_;
  double dim_, n_ = 0;
  Matrix now_, before_;
};

// The pairs of equal inputs. Their series converges slowly, so the mean square is used in its place.
std::vector<std::pair<Index, Index>> equal_inputs(const Matrix& a, const Matrix& b, const Matrix& cosines) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index k = 0; k < b.rows(); ++k) {
      if (cosines(i, k) > 1 - 1e-13 && a.row(i).isApprox(b.row(k), 1e-12)) pairs.emplace_back(i, k);
    }
  }
  return pairs;
}

// The terms that the series needs, given that a gate's squared coefficients are under 0.2/n. In few
// dimensions some x_⊥ are nearly parallel, and `most_terms` is reached first.
Index terms_for(const Orbits& orbits, Matrix cosines, const std::vector<std::pair<Index, Index>>& equal,
                Index most_terms) {
  const double wanted = std::max(orbits.precision, precision_of_kernel_series);
  for (const auto& [i, k] : equal) cosines(i, k) = 0;
  const Matrix extremes{{0, cosines.cwiseAbs().maxCoeff()}};
  Gegenbauer polynomial(extremes, orbits.law->dim());
  double before = 1;
  for (Index n = 1; n < most_terms; ++n) {
    polynomial.advance();
    const double size = polynomial.now().cwiseAbs().maxCoeff();
    if (0.2 / product(n) * std::max(size, before) <= wanted) return orbits.is_check ? n + 1 : n - 1;
    before = size;
  }
  return orbits.is_check ? most_terms / coarsening_of_series : most_terms;
}

// Σ over orbits of weight · E_ω[F(x) F(x′)], for one function F of the height.
class PairSum {
 public:
  PairSum(const Matrix& cosines, const std::vector<std::pair<Index, Index>>& equal, double dim,
          bool is_symmetric)
      : cosines_(cosines), equal_(equal), dim_(dim), is_symmetric_(is_symmetric) {}

  // Of term n alone.
  Matrix term(const Averager::Expansion& a, const Averager::Expansion& b, const Vector& weights,
              Index n) const {
    const auto side = [&](const Averager::Expansion& of, Index points) -> Matrix {
      return weights.cwiseSqrt().asDiagonal() * MatrixView(of.terms.row(n).data(), weights.size(), points);
    };
    Matrix sum = Matrix::Zero(cosines_.rows(), cosines_.cols());
    if (is_symmetric_) {
      dense::add_gram(side(a, sum.rows()), sum);
    } else {
      dense::add_column_products(side(a, sum.rows()), side(b, sum.cols()), sum);
    }
    return sum;
  }

  // Only the lower triangle, if it is symmetric.
  Matrix operator()(const Averager::Expansion& a, const Averager::Expansion& b, const Vector& weights) const {
    Matrix sum = term(a, b, weights, 0);
    if (std::isinf(dim_)) return sum;
    Gegenbauer polynomial(cosines_, dim_);
    for (Index n = 1; n < a.terms.rows(); ++n) {
      polynomial.advance();
      sum += polynomial.now().cwiseProduct(term(a, b, weights, n));
    }
    const Vector squares =
        dense::transposed_times(MatrixView(a.squares.data(), weights.size(), sum.rows()), weights);
    for (const auto& [i, k] : equal_) sum(i, k) = squares[i];
    return sum;
  }

 private:
  const Matrix& cosines_;
  const std::vector<std::pair<Index, Index>>& equal_;
  double dim_;
  bool is_symmetric_;
};

}  // namespace

Vector function_of(const Problem& problem, ParticleView particles, const Matrix& inputs) {
  if (!problem.orbits) return network(particles, inputs, problem.flow.activation);
  if (inputs.rows() == 0) return {};
  const Orbits& orbits = *problem.orbits;
  const Integrand integrand(problem.flow.activation);
  const Index k = orbits.signals();
  Matrix signal = inputs;
  signal.col(k).setZero();
  const double farthest =
      particles.inner().cwiseAbs().colwise().maxCoeff().dot(signal.cwiseAbs().colwise().maxCoeff());
  const double widest = particles.inner().col(k).cwiseAbs().maxCoeff() * inputs.col(k).cwiseAbs().maxCoeff();
  const Averager averager(*orbits.law, integrand, 1, orbits.precision / 10, {-farthest, farthest, widest},
                          breaks_for(orbits, particles.count, inputs.rows()));
  const Index at_once = std::max<Index>(1, 512 / inputs.rows());
  const auto add_block = [&](Index first, Index count, VectorSpan sum) {
    for (Index j = first; j < first + count; j += at_once) {
      const Index length = std::min(at_once, first + count - j);
      const OrbitHeights heights(particles.inner().middleRows(j, length), inputs, k);
      const Eigen::ArrayXd means = averager.means(heights.centres, heights.spreads);
      for (Index own = 0; own < length; ++own)
        sum += particles.mass()[j + own] * particles.outer()[j + own] *
               means.segment(own * sum.size(), sum.size()).matrix();
    }
  };
  return sum_over_blocks(Blocks::at_most(16, particles.count, 64), inputs.rows(),
                         product(particles.count, inputs.rows(), 200), add_block);
}

Kernels orbit_kernels(const Problem& problem, const Particles& particles, const Matrix& a, const Matrix& b,
                      const Matrix& cosines, Index most_terms) {
  const Orbits& orbits = *problem.orbits;
  const Flow& flow = problem.flow;
  const Index k = orbits.signals();
  const double dim = orbits.law->dim();
  const Matrix zero = Matrix::Zero(a.rows(), b.rows());
  Kernels kernels{zero, zero, zero, zero};
  if (zero.size() == 0) return kernels;

  const auto equal = equal_inputs(a, b, cosines);
  const bool is_symmetric = &a == &b;
  const Index terms =
      orbits.is_dimension_free() ? 2 : std::max<Index>(terms_for(orbits, cosines, equal, most_terms), 2);
  const PairSum sum(cosines, equal, dim, is_symmetric);
  const Integrand integrand(flow.activation);
  Matrix signal = a, gated = zero;
  signal.col(k).setZero();
  Matrix products = dense::row_products(signal, b);
  if (!orbits.is_dimension_free()) products += dim * (a.col(k) * b.col(k).transpose()).cwiseProduct(cosines);

  const Index at_once = std::clamp<Index>(1'000'000 / (terms * std::max(a.rows(), b.rows())), 8, 256);
  for_each_block({particles.count(), at_once}, 0, [&](Index first, Index count) {
    const auto inner = particles.inner().middleRows(first, count);
    const auto expand = [&](const Matrix& inputs) {
      const OrbitHeights heights(inner, inputs, k);
      return Averager(*orbits.law, integrand, terms, std::max(orbits.precision, precision_of_kernel_terms),
                      heights.range(), breaks_for(orbits, particles.count(), inputs.rows()))
          .expand(heights.centres, heights.spreads,
                  flow.spherical ? Averager::Wanted::radial : Averager::Wanted::value);
    };
    const Averager::Expansions at_a = expand(a), other = is_symmetric ? Averager::Expansions() : expand(b);
    const Averager::Expansions& at_b = is_symmetric ? at_a : other;
    const Vector mass = particles.mass().segment(first, count), squares = inner.rowwise().squaredNorm();
    const Vector of_gates = mass.cwiseProduct(particles.outer().segment(first, count).cwiseAbs2());
    kernels.outer += sum(at_a.value, at_b.value, mass);
    kernels.rkhs += sum(at_a.value, at_b.value, mass.cwiseProduct(squares));
    gated += sum(at_a.slope, at_b.slope, of_gates);
    // The dimension-free model also moves s, along E[σ′ η].
    if (orbits.is_dimension_free()) kernels.inner += sum.term(at_a.slope, at_b.slope, of_gates, 1);
    if (flow.spherical)
      kernels.inner -=
          sum(at_a.radial, at_b.radial, (squares.array() > 0).select(of_gates.cwiseQuotient(squares), 0));
  });
  kernels.inner += gated.cwiseProduct(products);
  for (Matrix* kernel : {&kernels.outer, &kernels.rkhs, &kernels.inner}) {
    if (is_symmetric) dense::mirror(*kernel);
  }
  if (flow.trains_inner) kernels.tangent += flow.inner_rate * kernels.inner;
  if (flow.trains_outer) kernels.tangent += flow.outer_rate * kernels.outer;
  return kernels;
}

}  // namespace rhoflow
