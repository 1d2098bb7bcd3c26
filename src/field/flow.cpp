#include "field/flow.hpp"

#include "support/parallel.hpp"

namespace rhoflow {

Flow make_flow(const Config& config) {
  return {config.flow.weight_decay, config.flow.train != "outer", config.flow.train != "inner"};
}

double Flow::penalty(ParticleView particles) const {
  if (weight_decay == 0) return 0;
  double squares = 0;
  if (trains_inner) squares += particles.mass().dot(particles.inner().rowwise().squaredNorm());
  if (trains_outer) squares += particles.mass().dot(particles.outer().cwiseAbs2());
  return weight_decay / 2 * squares;
}

void apply_flow(ParticleView particles, const Flow& flow, Vector& velocity) {
  const Index dim = particles.dim;
  const double inner_rate = flow.trains_inner ? 1 : 0, outer_rate = flow.trains_outer ? 1 : 0;
  const double inner_decay = inner_rate * flow.weight_decay;
  const Blocks blocks = Blocks::at_most(256, particles.count, 128);
  for_each_block(
      blocks, product(particles.count, dim + 1, 40), [&, dim, inner_decay](Index first, Index count) {
        for (Index j = first; j < first + count; ++j) {
          const double* inner = particles.weights + j * dim;
          double* gradient = velocity.data() + j * dim;
          const double outer = particles.outer()[j], gain = inner_rate * outer;
          const double potential = VectorView(inner, dim).dot(VectorView(gradient, dim));
          for (Index k = 0; k < dim; ++k) gradient[k] = gain * gradient[k] - inner_decay * inner[k];
          velocity[particles.count * dim + j] = outer_rate * (potential - flow.weight_decay * outer);
        }
      });
}

}  // namespace rhoflow
