#include <vector>

#include "models/two_layer/curvature/field_derivative.hpp"
#include "models/two_layer/field/gaussian_moments.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// The pairs' expectations are cached up to this many. They cost far more than a product with them, and take
// 200 bytes each.
constexpr double most_pairs_kept = 1.5e6;

class GaussianDerivative : public FieldDerivative {
 public:
  explicit GaussianDerivative(const Snapshot& snapshot)
      : particles_(snapshot.particles()),
        whole_(joined(particles_)),
        field_(snapshot.problem()),
        own_(field_.ridges_of(particles_, least_length_for_bends(snapshot.problem().flow.activation))),
        students_(field_.ridges_of(whole_)),
        sources_(students_.count() + field_.teacher().count()) {
    if (product(own_.count(), sources_) > most_pairs_kept) return;
    std::vector<PairMeans> means(own_.count() * sources_);
    parallel_for(own_.count(), product(means.size(), fourth_order_cost), [&](Index j) {
      for (Index k = 0; k < sources_; ++k) means[j * sources_ + k] = means_of(j, k);
    });
    kept_ = std::move(means);
  }

  Coefficients along(ParticleView change) override {
    const Particles all = joined(particles_of(change));
    Coefficients sums{Vector::Zero(change.count), Matrix::Zero(change.count, change.dim)};
    const double cost =
        product(change.count, sources_, 20 * change.dim + (kept_.empty() ? fourth_order_cost : 100));
    parallel_for(change.count, cost, [&](Index j) {
      VectorSpan gradient(sums.inner.row(j).data(), change.dim);
      for (Index k = 0; k < sources_; ++k) add_source(j, k, all, sums.outer[j], gradient);
    });
    return sums;
  }

 private:
  // The students come first, and then the teacher's neurons.
  const GaussianRidges& ridges_of(Index source) const {
    return source < students_.count() ? students_ : field_.teacher();
  }
  Index place_of(Index source) const {
    return source < students_.count() ? source : source - students_.count();
  }

  PairMeans means_of(Index j, Index source) const {
    if (!kept_.empty()) return kept_[j * sources_ + source];
    return NeuronPair::means_of(own_, j, ridges_of(source), place_of(source));
  }

  void add_source(Index j, Index source, const Particles& change, double& potential,
                  VectorSpan gradient) const {
    const GaussianRidges& ridges = ridges_of(source);
    const Index k = place_of(source), dim = change.dim();
    const bool is_student = source < students_.count();
    const NeuronPair pair{own_, j, ridges, k, means_of(j, source)};
    const auto inner_change = [&](Index particle) {
      return VectorView(change.inner().row(particle).data(), dim);
    };
    if (const double length = own_.neurons[j].deviation; length > 0) {
      pair.add_second_moment_times((is_student ? -1 : 1) * ridges.weights[k] / length, pair.bend_value(),
                                   inner_change(first_in_network(particles_) + j), gradient);
    }
    if (!is_student) return;
    const double outer_change = whole_.mass()[k] * change.outer()[k];
    pair.add_second_moment_times(-ridges.weights[k], pair.slope_slope(), inner_change(k), gradient);
    pair.add_moment(-outer_change, pair.slope_value(), gradient);
    potential -= ridges.weights[k] * pair.moment_times(pair.value_slope(), inner_change(k)) +
                 outer_change * pair.means(0, 0);
  }

  const Particles& particles_;
  Particles whole_;
  GaussianField field_;
  GaussianRidges own_, students_;
  Index sources_;
  std::vector<PairMeans> kept_;
};

}  // namespace

std::unique_ptr<FieldDerivative> make_gaussian_derivative(const Snapshot& snapshot) {
  return std::make_unique<GaussianDerivative>(snapshot);
}

}  // namespace rhoflow
