// The dimension-free flow on Boolean inputs.
#include <cmath>

#include "activation/gaussian/averager.hpp"
#include "models/two_layer/field/gaussian.hpp"
#include "models/two_layer/field/orbit_field.hpp"
#include "models/two_layer/field/orbit_heights.hpp"
#include "models/two_layer/field/pull_field.hpp"
#include "support/dense.hpp"

namespace rhoflow {
namespace {

// A neuron's output at a corner z is the mean of σ(u·z + s G) over G ~ N(0, 1).
class CubeField : public PullField {
 public:
  explicit CubeField(const Problem& problem)
      : orbits_(*problem.orbits),
        cube_(orbits_.cube.value()),
        integrand_(without_width(problem.flow.activation)),
        noise_(problem.noise),
        target_size_(std::sqrt(target_mean_square(problem))) {}

  Matrix interaction(const Matrix& a, const Matrix& b) override {
    return -dense::row_products(features({a.data(), a.rows(), a.cols()}).values,
                                features({b.data(), b.rows(), b.cols()}).values) /
           cube_.size();
  }

 private:
  // E σ, E σ′ and the derivative of E σ in s, with a row for each orbit and a column for each corner.
  struct Features {
    Matrix values, slopes, widenings;
  };

  Features features(MatrixView inner) const {
    const OrbitHeights heights(inner, cube_.inputs, orbits_.signals());
    const Averager::Expansions found =
        Averager(*orbits_.law, integrand_, 2, orbits_.precision / 100, heights.range())
            .expand(heights.centres, heights.spreads);
    const auto matrix = [&](const Matrix& terms, Index n) {
      return MatrixView(terms.row(n).data(), inner.rows(), cube_.size());
    };
    return {matrix(found.value.terms, 0), matrix(found.slope.terms, 0),
            inner.col(orbits_.signals()).cwiseSign().asDiagonal() * matrix(found.slope.terms, 1)};
  }

  Vector residual_of(ParticleView particles, const Features& own) const {
    return cube_.targets -
           dense::transposed_times(own.values, particles.mass().cwiseProduct(particles.outer()));
  }

  Matrix pulls_on(MatrixView inner, const Features& own, const Vector& residual) const {
    const Vector weights = residual / cube_.size();
    Matrix pulls = Matrix::Zero(inner.rows(), inner.cols() + 1);
    dense::add_product(own.slopes, Matrix(weights.asDiagonal() * cube_.inputs), pulls.leftCols(inner.cols()));
    pulls.col(orbits_.signals()) = dense::times(own.widenings, weights);
    pulls.col(inner.cols()) = dense::times(own.values, weights);
    hold_unpulled(inner, orbits_.signals(), target_size_, pulls);
    return pulls;
  }

  double derivatives(ParticleView particles, Matrix& pulls) override {
    const Features own = features(particles.inner());
    const Vector residual = residual_of(particles, own);
    pulls = pulls_on(particles.inner(), own, residual);
    return (residual.cwiseAbs2().mean() + noise_ * noise_) / 2;
  }

  Matrix residual_pulls(ParticleView particles, const Matrix& directions) override {
    const MatrixView probes(directions.data(), directions.rows(), directions.cols());
    return pulls_on(
        probes, features(probes),
        particles.count > 0 ? residual_of(particles, features(particles.inner())) : cube_.targets);
  }

  const Orbits& orbits_;
  const Sample& cube_;
  Integrand integrand_;
  double noise_, target_size_;
};

}  // namespace

std::unique_ptr<Field> make_cube_field(const Problem& problem) {
  return std::make_unique<CubeField>(problem);
}

}  // namespace rhoflow
