#include "models/two_layer/analysis/rademacher.hpp"

#include <algorithm>
#include <cmath>

#include "models/two_layer/analysis/l1_peak.hpp"
#include "models/two_layer/analysis/peak.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// Of each search in each draw, in multiplications, or in evaluations of ∇Φ where that is more.
constexpr double least_budget = 1e7, least_evaluations = 160;

// ξ and −ξ have the same supremum, so the last row's sign is left at +1.
class Signs {
 public:
  Signs(Index rows, Index draws, Index seed)
      : rows_(rows),
        seed_(seed),
        are_all_(rows < 62 && (Index{1} << (rows - 1)) <= draws),
        count_(are_all_ ? Index{1} << (rows - 1) : draws) {}

  Index count() const { return count_; }
  bool are_all() const { return are_all_; }

  Vector operator[](Index draw) const {
    Random random(seed_, Purpose::rademacher, draw);
    Vector signs(rows_);
    for (Index i = 0; i < rows_; ++i) {
      const bool is_negative = are_all_ ? ((draw >> i) & 1) != 0 : random.uniform() < 0.5;
      signs[i] = is_negative ? -1 : 1;
    }
    return signs;
  }

 private:
  Index rows_, seed_;
  bool are_all_;
  Index count_;
};

// With the signs as targets and f = 0, the sum in question is the flow's own Φ.
std::vector<Peak> euclidean_peaks(const Problem& problem, const Signs& signs, double budget) {
  Problem noise;
  noise.train = problem.train;
  noise.encoding = problem.encoding;
  noise.flow.activation = problem.flow.activation;
  noise.start = Particles(1, problem.dim());
  noise.points.resize(0, problem.dim());
  std::vector<Peak> peaks;
  for (Index draw = 0; draw < signs.count(); ++draw) {
    check_cancelled();
    noise.train->targets = signs[draw];
    Workspace workspace(noise);
    Snapshot snapshot(workspace, 0, noise.start);
    peaks.push_back(find_peak(snapshot, budget));
  }
  return peaks;
}

}  // namespace

std::pair<double, double> mean_and_error(const Vector& values) {
  const double mean = values.mean(), count = static_cast<double>(values.size());
  return {mean, (values.array() - mean).matrix().stableNorm() / std::sqrt(count * (count - 1))};
}

Rademacher measure_rademacher(const Problem& problem, Index draws, Index seed) {
  const Matrix& inputs = problem.train.value().inputs;
  const auto rows = static_cast<double>(inputs.rows()), dim = static_cast<double>(inputs.cols());
  const Signs signs(inputs.rows(), draws, seed);
  const Slopes slopes = slopes_of(problem.flow.activation);
  const double budget = std::max(least_budget, least_evaluations * rows * (2 * dim + 30));

  const std::vector<Peak> peaks = euclidean_peaks(problem, signs, budget);
  const L1Peak l1_peak(inputs, slopes);
  Vector l1(signs.count()), l2(l1.size()), linear_l1(l1.size()), linear_l2(l1.size());
  parallel_for(signs.count(), budget * static_cast<double>(signs.count()), [&](Index draw) {
    const Vector pattern = signs[draw], mean = dense::transposed_times(inputs, pattern) / rows;
    l1[draw] = std::max(l1_peak.search(pattern, budget, Random(seed, Purpose::rademacher, draw, 1)),
                        l1_peak.height(pattern, peaks[draw].direction));
    // The Euclidean ball contains the other.
    l2[draw] = std::max(peaks[draw].value, l1[draw]);
    linear_l1[draw] = mean.lpNorm<Eigen::Infinity>();
    linear_l2[draw] = mean.stableNorm();
  });

  // Twice σ's Lipschitz constant: the supremum of a magnitude is at most that of both its signs.
  const double factor = 2 * (std::abs(slopes.odd) + std::abs(slopes.even));
  const auto complexity = [&](const Vector& suprema, const Vector& linear, double linear_bound) {
    const auto [mean, error] = mean_and_error(suprema);
    return Complexity{.value = mean,
                      .error = signs.are_all() ? 0 : error,
                      .contraction = factor * linear.mean(),
                      .bound = factor * linear_bound};
  };
  return {complexity(l1, linear_l1, inputs.cwiseAbs().maxCoeff() * std::sqrt(2 * std::log(2 * dim) / rows)),
          complexity(l2, linear_l2, inputs.norm() / rows), signs.count()};
}

}  // namespace rhoflow
