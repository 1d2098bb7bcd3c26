#include "models/two_layer/field/distributed.hpp"

#include "models/two_layer/field/population.hpp"
#include "models/two_layer/measure/shard.hpp"

namespace rhoflow {

DistributedField::DistributedField(const Problem& problem, std::unique_ptr<Field> local)
    : local_(std::move(local)),
      teacherless_(make_population_field(Particles(0, problem.dim()), 0)),
      loss_of_nothing_(local_->gradients({.dim = problem.dim()}, {nullptr, 0, problem.dim()})) {}

// With f = Σ f_k over the ranks, L(f) − L(0) = Σ_k [L(f_k) − L(0) + ½ Σ_(l≠k) E f_k f_l].
double DistributedField::gradients(ParticleView particles, MatrixSpan out) {
  const Communicator& ranks = ranks_of(particles);
  const Index dim = particles.dim;
  double share = local_->gradients(particles, out) - loss_of_nothing_;

  const Matrix own = particles.inner();
  Vector visitors(particles.count * (dim + 2));
  visitors << VectorView(particles.weights, particles.count * (dim + 1)), particles.mass();
  for (Index hop = 1; hop < ranks.size(); ++hop) {
    visitors = ranks.pass_on(visitors);
    const Index count = visitors.size() / (dim + 2);
    const Matrix pulls = teacherless_->potential_gradient(
        {visitors.data(), visitors.data() + count * (dim + 1), count, dim}, own);
    out += pulls;
    share -=
        particles.mass().cwiseProduct(particles.outer()).dot(pulls.cwiseProduct(own).rowwise().sum()) / 2;
  }
  // Near a perfect fit the terms cancel to rounding, of either sign.
  return std::max(loss_of_nothing_ + ranks.sum(share), 0.0);
}

Matrix DistributedField::potential_gradient(ParticleView particles, const Matrix& directions) {
  const Communicator& ranks = ranks_of(particles);
  const Matrix own = (ranks.is_lead() ? local_ : teacherless_)->potential_gradient(particles, directions);
  Vector sum = VectorView(own.data(), own.size());
  ranks.add_up(sum);
  return MatrixView(sum.data(), own.rows(), own.cols());
}

}  // namespace rhoflow
