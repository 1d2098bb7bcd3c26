#include "models/two_layer/analysis/directions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/two_layer/measure/size.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

/// The particles of all the ranks, the heaviest first, and of equals the earliest.
class HeaviestFirst {
 public:
  HeaviestFirst(const Particles& particles, const Vector& weights) : particles_(particles) {
    for (Index j = 0; j < weights.size(); ++j) {
      if (weights[j] > 0) own_.emplace_back(weights[j], -j);
    }
    std::ranges::make_heap(own_);
  }

  /// The next few, as rows of a unit direction and then a weight. None at the end.
  Matrix next() {
    const Index dim = particles_.dim();
    const Communicator& ranks = ranks_of(particles_);
    const Index most = std::max<Index>(16, 4096 / ranks.size());
    std::vector<Place> offered;
    for (; !own_.empty() && std::ssize(offered) < most; own_.pop_back()) {
      std::ranges::pop_heap(own_);
      offered.push_back(own_.back());
    }
    // Two more columns hold the MPI rank, and a flag on the last row of a rank that has more to offer. The
    // merged order is certain only up to the first flag.
    Matrix rows(offered.size(), dim + 3);
    for (Index k = 0; k < rows.rows(); ++k) {
      const Index j = -offered[k].second;
      rows.row(k) << particles_.inner().row(j) / inner_norm(particles_, j), offered[k].first,
          static_cast<double>(ranks.rank()), k + 1 == rows.rows() && !own_.empty() ? 1 : 0;
    }
    rows = join_rows(ranks, rows);

    std::vector<Index> order(rows.rows());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return rows(k, dim); });
    const auto last_sure = std::ranges::find_if(order, [&](Index k) { return rows(k, dim + 2) > 0; });
    if (last_sure != order.end()) order.erase(last_sure + 1, order.end());

    const auto taken = std::ranges::count(order, static_cast<double>(ranks.rank()),
                                          [&](Index k) { return rows(k, dim + 1); });
    for (auto left = offered.begin() + taken; left != offered.end(); ++left) {
      own_.push_back(*left);
      std::ranges::push_heap(own_);
    }
    return rows(order, Eigen::seqN(0, dim + 1));
  }

 private:
  using Place = std::pair<double, Index>;

  const Particles& particles_;
  std::vector<Place> own_;
};

/// A set of unit vectors, bucketed by their component along a random axis. Close vectors have close
/// components, so only a few buckets need be searched.
class DirectionSet {
 public:
  explicit DirectionSet(Index dim)
      : axis_(Random(0, Purpose::directions).unit_vector(dim)),
        across_(Random(0, Purpose::directions, 1).unit_vector(dim)),
        buckets_(bucket_of(1) + 1) {}

  Index size() const { return std::ssize(directions_) / axis_.size(); }

  /// Adds the direction, unless one is within 1° of it. Returns the number of comparisons, as a cost.
  Index add(VectorView direction) {
    const Entry own{axis_.dot(direction), across_.dot(direction), std::ssize(directions_)};
    Index compared = 0;
    for (std::size_t k = bucket_of(own.key - chord_); k <= bucket_of(own.key + chord_); ++k) {
      for (const Entry& other : buckets_[k]) {
        if (other.key <= own.key - chord_ || other.key > own.key + chord_) continue;
        ++compared;
        if (std::abs(other.across - own.across) <= 1.01 * chord_ &&
            (VectorView(&directions_[other.place], axis_.size()) - direction).squaredNorm() <=
                chord_ * chord_)
          return compared;
      }
    }
    std::vector<Entry>& bucket = buckets_[bucket_of(own.key)];
    bucket.insert(std::ranges::upper_bound(bucket, own.key, {}, &Entry::key), own);
    directions_.insert(directions_.end(), direction.begin(), direction.end());
    return compared;
  }

 private:
  struct Entry {
    double key, across;
    Index place;
  };

  // A direction that is not finite goes to an end.
  std::size_t bucket_of(double key) const {
    return static_cast<std::size_t>(4 * (1 + std::fmin(std::fmax(key, -1), 1)) / chord_);
  }

  double chord_ = 2 * std::sin(std::numbers::pi / 360);
  Vector axis_, across_;
  std::vector<std::vector<Entry>> buckets_;  ///< In order of their keys.
  std::vector<double> directions_;
};

}  // namespace

double count_directions(const Particles& particles, const Vector& weights, double budget) {
  constexpr double held_share = 0.99;
  constexpr Index most_directions = 4096;
  // Every rank goes through them all.
  constexpr Index most_particles = 10'000'000;
  const Index dim = particles.dim();
  DirectionSet counted(dim);
  HeaviestFirst heaviest(particles, weights);
  Index seen = 0;
  for (double left = held_share * ranks_of(particles).sum(weights.sum()); left > 0;) {
    const Matrix rows = heaviest.next();
    if (rows.rows() == 0) break;
    for (Index k = 0; k < rows.rows() && left > 0; ++k) {
      left -= rows(k, dim);
      budget -= product(counted.add({rows.row(k).data(), dim}), dim + 10, 4);
      if (budget < 0 || counted.size() > most_directions || ++seen > most_particles) return std::nan("");
    }
  }
  return static_cast<double>(counted.size());
}

}  // namespace rhoflow
