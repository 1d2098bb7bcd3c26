#pragma once

#include <cstdint>
#include <vector>

#include "models/two_layer/field/homogeneous_field.hpp"
#include "models/two_layer/field/population.hpp"
#include "models/two_layer/measure/merged.hpp"

namespace rhoflow {

/// PopulationField for d = 2, exactly, in O(m log m).
///
/// Write each unit direction as s·û, with s = ±1 and û at an angle a in [−π/2, π/2]. The pull of ridges
/// w σ(x·u) on the direction e = s·ê at the angle b is then, times 2π,
///     π Σ w u over the ridges with e's sign s  +  s Σ w (ê sin|b − a| − û |b − a|).
/// On either side of b the last sum separates into functions of a and of b, so running sums give it.
class CircleField : public HomogeneousField {
 public:
  CircleField(const Particles& teacher, double noise) : teacher_(merge_parallel(teacher)), noise_(noise) {}

  double gradients(ParticleView particles, MatrixSpan out) override;
  Matrix potential_gradient(ParticleView particles, const Matrix& directions) override;
  Matrix interaction(const Matrix& a, const Matrix& b) override { return -gaussian_products(a, b); }

 private:
  struct Ridge {
    double x, y;    ///< û; zero for Θ = 0.
    double angle;   ///< a
    double sign;    ///< s
    double weight;  ///< w
  };
  struct Place {
    std::uint64_t key;  ///< The angle, in fixed point.
    Index ridge;
  };

  /// Appends a ridge of weight `factor` · μ θ |Θ| for each particle.
  void append(ParticleView particles, double factor);
  /// Writes the pulls on the last `out.rows()` ridges, and returns E (Σ w σ(x·u))².
  double pull(MatrixSpan out);

  Particles teacher_;
  double noise_;
  std::vector<Ridge> ridges_;
  std::vector<Place> order_;
};

}  // namespace rhoflow
