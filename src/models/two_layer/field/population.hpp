#pragma once

#include "models/two_layer/field/homogeneous_field.hpp"
#include "models/two_layer/field/simd/population_kernels.hpp"
#include "models/two_layer/measure/merged.hpp"
#include "rhoflow/field.hpp"
#include "support/parallel.hpp"

namespace rhoflow {

/// E[σ(x·a) σ(x·b)] for x ~ N(0, I), for each row of `a` and each row of `b`.
Matrix gaussian_products(const Matrix& a, const Matrix& b);

/// E f² for x ~ N(0, I).
double gaussian_mean_square(ParticleView particles);

/// The residual y − f as a sum of ridges w σ(x·u) with unit u, and the pull Σ w ∇E[σ(x·e) σ(x·u)] that such
/// a sum exerts on unit directions e. With φ the angle between them, that gradient is
/// ((π − φ) u + sin φ · e) / 2π.
class Ridges {
 public:
  /// The teacher's neurons, then the particles with their signs reversed.
  void assign(ParticleView teacher, ParticleView particles);

  /// Each ridge is pulled by them all, in O(m²d) time and O(md) memory.
  void pull_each_other();
  /// Each ridge is pulled by `others`.
  void pull_by(Ridges& others);

  /// Writes the pull on each of `out.rows()` ridges from `first` on.
  void read_pulls(Index first, MatrixSpan out) const;
  /// E (Σ w σ(x·u))², after pull_each_other().
  double mean_square() const;

 private:
  simd::SourceBlock block(Index index);
  double sum(Index ridge, Index component) const;

  Blocks blocks_;
  Matrix units_;
  Vector tiles_, weights_, sums_;
};

/// Expectations over x ~ N(0, I) in closed form, for a ReLU teacher with label noise of deviation `noise`.
class PopulationField : public HomogeneousField {
 public:
  PopulationField(const Particles& teacher, double noise)
      : teacher_(merge_parallel(teacher)), noise_(noise) {}

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override { return -gaussian_products(a, b); }

 private:
  Particles teacher_;
  double noise_;
  Ridges residual_;
};

/// The fastest exact field for this teacher.
std::unique_ptr<Field> make_population_field(const Particles& teacher, double noise);

}  // namespace rhoflow
