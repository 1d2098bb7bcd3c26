#include "models/two_layer/limit/probes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace rhoflow {
namespace {

Vector weights_of(const Particles& particles) {
  return particles.mass().cwiseProduct(path_weights(particles));
}

}  // namespace

Vector path_weights(const Particles& particles) {
  return particles.outer().cwiseAbs().cwiseProduct(particles.inner().rowwise().norm());
}

Probes::Probes(const Problem& problem, Particles start, Mode mode)
    : problem_(problem),
      start_(std::move(start)),
      directions_(start_.inner().rowwise().normalized(), start_.outer().cwiseSign(), start_.mass()),
      interval_(make_interval(problem, mode)),
      weights_(weights_of(start_).array().log()),
      peaks_(weights_),
      heaviest_(weights_of(problem.start).maxCoeff()) {}

void Probes::follow(const Particles& particles, double step) {
  is_behind_ = true;
  if (interval_->extend(particles, step)) finish(particles);
}

void Probes::finish(const Particles& particles) {
  if (!std::exchange(is_behind_, false)) return;
  interval_->take(particles, directions_, weights_);
  peaks_ = peaks_.cwiseMax(weights_);
  heaviest_ = std::max(heaviest_, weights_of(particles).maxCoeff());
}

double Probes::least_runaway() const {
  return std::log(outweighing * heaviest_);
}

bool Probes::has_too_many_runaways() const {
  return (peaks_.array() > least_runaway()).count() > most_runaways();
}

Particles Probes::runaways() const {
  const double least = least_runaway();
  std::vector<Index> found;
  for (Index j = 0; j < peaks_.size(); ++j) {
    if (peaks_[j] > least) found.push_back(j);
  }
  std::ranges::stable_sort(found, std::greater(), [&](Index j) { return peaks_[j]; });
  found.resize(std::min(std::ssize(found), most_runaways()));
  return {start_.inner()(found, Eigen::indexing::all), start_.outer()(found), start_.mass()(found)};
}

}  // namespace rhoflow
