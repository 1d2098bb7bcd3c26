#pragma once

#include <vector>

#include "activation/gaussian/expectations.hpp"
#include "models/two_layer/field/pull_field.hpp"

namespace rhoflow {

/// Whether a population can use the faster fields that are specific to ReLU.
bool has_relu_fields(const Problem& problem);

/// Throws InputError for an activation that depends on more than x·Θ.
const Activation& without_width(const Activation& activation);

/// Neurons w σ(x·Θ) on the population x = z, or x = (z, 1) with a bias, for z ~ N(0, I).
struct GaussianRidges {
  /// That of one pair's expectations, in multiplications.
  static constexpr Index pair_cost = 3000;

  /// The integrand must outlive them. Their deviations are raised to `least_length`.
  GaussianRidges(MatrixView inner, Vector weights, bool has_bias, const Integrand& integrand,
                 Index most_terms, double least_length = 0);
  /// A problem's teacher, whose activation is `integrand`.
  GaussianRidges(const Problem& problem, const Integrand& integrand, Index most_terms);

  Index count() const { return weights.size(); }
  /// The cosine between two directions. `ring` multiplies the product of their last components: it is ξ in
  /// the mean over an orbit.
  double correlation(Index own, const GaussianRidges& others, Index other, double ring = 1) const;
  /// E[v σ′(x·Θ) x] and then E[v σ(x·Θ)], as a row for each of these, where v is the sum of `sources`.
  Matrix pulls(const GaussianRidges& sources, double ring = 1) const;
  /// The same where they are their own sources, for half the work.
  Matrix mutual_pulls(double ring = 1) const;
  /// E (Σ w σ(x·Θ))²
  double mean_square() const;

  Matrix units;  ///< The direction of each Θ without its bias, or 0.
  Vector weights;
  bool has_bias;
  std::vector<GaussianNeuron> neurons;
};

/// E f² over a problem's population, for a whole network with the flow's activation.
double population_mean_square(const Problem& problem, const Particles& particles);
/// The same for its teacher.
double teacher_mean_square(const Problem& problem);

/// The Gaussian population for any activations, one pair of neurons at a time, as the Hessian and the GPU
/// take them. On ranks, each gathers the whole network, and computes the pull on its own particles.
class GaussianField : public PullField {
 public:
  explicit GaussianField(const Problem& problem);

  Matrix interaction(const Matrix& a, const Matrix& b) override;

  /// Each neuron has the weight μθ.
  GaussianRidges ridges_of(ParticleView particles, double least_length = 0) const;
  const GaussianRidges& teacher() const { return teacher_; }

 private:
  GaussianRidges ridges_at(const Matrix& directions) const;
  double derivatives(ParticleView particles, Matrix& pulls) override;
  Matrix residual_pulls(ParticleView particles, const Matrix& directions) override;
  /// GaussianRidges::pulls(), on either device.
  Matrix pulls_on(const GaussianRidges& probes, const GaussianRidges& sources) const;

  Index dim_;
  bool has_bias_;
  Integrand own_, of_teacher_;
  GaussianRidges teacher_;
  Index most_terms_;
  double target_mean_square_;  ///< With the noise.
};

}  // namespace rhoflow
