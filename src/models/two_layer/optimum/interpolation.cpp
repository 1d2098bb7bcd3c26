#include "models/two_layer/optimum/interpolation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

// For each plane, the first row along its normal and the first against it, or -1.
std::vector<std::array<Index, 2>> first_rows(const Arrangement& arrangement) {
  std::vector<std::array<Index, 2>> firsts(arrangement.normals.rows(), {-1, -1});
  for (Index i = std::ssize(arrangement.rows) - 1; i >= 0; --i) {
    const auto [plane, length] = arrangement.rows[i];
    if (plane >= 0) firsts[plane][length < 0 ? 1 : 0] = i;
  }
  return firsts;
}

// The odd part is known where a plane has rows on both sides, or everywhere if there is no even part.
std::vector<Index> tied_planes(const Arrangement& arrangement) {
  const auto firsts = first_rows(arrangement);
  std::vector<Index> tied;
  for (Index p = 0; p < std::ssize(firsts); ++p) {
    if (arrangement.slopes.even == 0 || firsts[p][1] >= 0) tied.push_back(p);
  }
  return tied;
}

// The values that linear functions can have on those planes, as orthonormal columns and their gains.
dense::Singular linear_values(const Arrangement& arrangement, const std::vector<Index>& tied) {
  if (tied.empty() || arrangement.slopes.odd == 0) return {Matrix(tied.size(), 0), {}, {}};
  const dense::Singular all = dense::singular(arrangement.normals(tied, Eigen::indexing::all));
  const Index rank = (all.values.array() > on_plane * all.values[0]).count();
  return {all.left.leftCols(rank), all.values.head(rank), {}};
}

// `values` are what f would be at each row's direction. Sets their odd part on the tied planes, or says which
// rows contradict each other.
std::string odd_parts(const Arrangement& arrangement, const Sample& sample, const Vector& values,
                      Vector& odd) {
  const auto firsts = first_rows(arrangement);
  const double tolerance = on_plane * values.cwiseAbs().maxCoeff();
  for (Index i = 0; i < sample.size(); ++i) {
    const auto [plane, length] = arrangement.rows[i];
    if (plane < 0 && values[i] != 0)
      return fmt::format("row {} is zero, so f is 0 there", sample.rows[i] + 1);
    if (plane < 0) continue;
    const Index first = firsts[plane][length < 0 && arrangement.slopes.even != 0 ? 1 : 0];
    const double side = length * arrangement.rows[first].length > 0 ? 1 : -1;
    if (std::abs(values[i] - side * values[first]) > tolerance) {
      return fmt::format(
          "rows {} and {} are parallel, to within {:g}, so f keeps their ratio, and their targets do not",
          sample.rows[first] + 1, sample.rows[i] + 1, on_plane);
    }
  }
  const std::vector<Index> tied = tied_planes(arrangement);
  odd.resize(std::ssize(tied));
  for (Index k = 0; k < odd.size(); ++k) {
    const auto [along, against] = firsts[tied[k]];
    odd[k] = against < 0 ? values[along] : (values[along] - values[against]) / 2;
  }
  return "";
}

std::string against_linearity(const Arrangement& arrangement) {
  if (arrangement.slopes.even == 0) return "f is linear, and the targets do not allow that";
  return fmt::format("f(x) − f(−x) is {}, and the targets of opposite rows do not allow that",
                     arrangement.slopes.odd == 0 ? "0" : "linear");
}

}  // namespace

std::string obstacle_to_fitting(const Arrangement& arrangement, const Sample& sample) {
  Vector values = sample.targets, odd;
  for (Index i = 0; i < values.size(); ++i) {
    if (arrangement.rows[i].plane >= 0) values[i] /= std::abs(arrangement.rows[i].length);
  }
  if (std::string why = odd_parts(arrangement, sample, values, odd); !why.empty()) return why;
  const Matrix basis = linear_values(arrangement, tied_planes(arrangement)).left;
  const bool is_linear = (odd - basis * (basis.transpose() * odd)).norm() <= on_plane * values.norm();
  return is_linear ? "" : against_linearity(arrangement);
}

// Opposite rows with opposite labels need a linear function of those signs. By Gordan's theorem there is one
// unless 0 is in the convex hull of the signed normals.
std::string obstacle_to_separating(const Arrangement& arrangement, const Sample& sample) {
  Vector odd;
  if (std::string why = odd_parts(arrangement, sample, sample.targets, odd); !why.empty()) return why;
  if (odd.isZero()) return "";
  const std::vector<Index> tied = tied_planes(arrangement);
  const Index dim = arrangement.normals.cols();
  BoundedLeastSquares hull;
  hull.reset(-Vector::Unit(dim + 1, dim));
  for (Index k = 0; k < odd.size(); ++k) {
    if (odd[k] != 0)
      hull.add((Vector(dim + 1) << odd[k] * arrangement.normals.row(tied[k]).transpose(), 1).finished(), {});
  }
  hull.solve(100 + 10 * hull.count());
  return arrangement.slopes.odd != 0 && hull.norm_bound() > on_plane ? "" : against_linearity(arrangement);
}

// For v at right angles to a normal n, (|x·(v + n)| + |x·(v − n)|)/2 − |x·v| = max(|x·n| − |x·v|, 0). That is
// 1 at n, and 0 at the other normals once v is long enough. Its three neurons have a norm of at most
// (2|v| + 1)/|even|, and their odd parts cancel.
Correction::Correction(const Arrangement& arrangement)
    : arrangement_(arrangement),
      tied_(tied_planes(arrangement)),
      bump_norms_(Vector::Zero(arrangement.normals.rows())) {
  constexpr Index trials = 8;
  const Vector gains = linear_values(arrangement, tied_).values;
  if (gains.size() > 0) linear_gain_ = 1 / gains.minCoeff();
  if (arrangement.slopes.even == 0) return;
  const Matrix& normals = arrangement.normals;
  const double rounding = product(8, normals.cols() + 4, std::numeric_limits<double>::epsilon());
  Matrix random(trials, normals.cols());
  for (Index k = 0; k < trials; ++k)
    random.row(k) = Random(k, Purpose::directions).unit_vector(normals.cols());
  const Matrix heights = dense::row_products(random, normals);
  parallel_for(normals.rows(), product(normals.rows(), normals.size()), [&](Index p) {
    const Eigen::RowVectorXd cosines = normals * normals.row(p).transpose();
    double length = HUGE_VAL;
    for (const auto along : heights.rowwise()) {
      Eigen::ArrayXd ratios =
          (cosines.array().abs() + rounding) / ((along - along[p] * cosines).array().abs() - rounding).max(0);
      ratios[p] = 0;
      length = std::min(length, ratios.maxCoeff());
    }
    bump_norms_[p] = (2 * length + 1) / std::abs(arrangement.slopes.even);
  });
}

// A linear function, of two neurons, removes the odd part on the tied planes. Bumps remove what is left.
double Correction::norm_for(const Vector& misfits) const {
  // Twice what the argument needs, which is far more than the rounding of the norms above.
  constexpr double margin = 2;
  Vector largest = Vector::Zero(bump_norms_.size());
  for (Index i = 0; i < misfits.size(); ++i) {
    const auto [plane, length] = arrangement_.rows[i];
    if (plane >= 0) largest[plane] = std::max(largest[plane], misfits[i] / std::abs(length));
  }
  const double linear = linear_gain_ * largest(tied_).norm();
  return margin * ((linear > 0 ? linear / std::abs(arrangement_.slopes.odd) : 0) +
                   bump_norms_.dot((largest.array() + linear).matrix()));
}

}  // namespace rhoflow
