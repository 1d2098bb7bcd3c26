#include "models/two_layer/analysis/l1_peak.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

constexpr Index most_entering = 8;  // Coordinates that a step tries to add: those with the steepest ∂Φ/∂w_k.
constexpr Index least_starts = 4;    // Whatever the budget. In two dimensions these are all of the axes.
constexpr Index most_detours = 24;   // Small problems are solved long before their budget is spent.
constexpr double sorting_cost = 60;  // Of one row in a line search, in multiplications.
constexpr double in_plane = 1e-10;   // An edge that leaves a plane more slowly than this stays in it.
constexpr double least_gain = 1e-12;

/// A direction that is 0 outside `support`, and lies on the planes of `rows`, which are one fewer.
struct Vertex {
  std::vector<Index> support, rows;
  Vector weights;  ///< On the support.
  double height = 0;
};

/// The line from.weights + t · along, which keeps to all of from.rows. They are two fewer than its support.
struct Edge {
  Vertex from;
  Vector along;
};

/// Where an edge meets a plane. Planes below n are the rows', and then come those of the edge's support.
struct Crossing {
  double place = 0, height = 0;
  Index plane = 0;
};

double potential(const Slopes& slopes, const Vector& residual, const Vector& products) {
  return (slopes.odd * residual.dot(products) + slopes.even * residual.dot(products.cwiseAbs())) /
         static_cast<double>(residual.size());
}

std::vector<Index> descending(const Vector& values) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return values[k]; });
  return order;
}

}  // namespace

class L1Peak::Climb {
 public:
  Climb(const L1Peak& peak, const Vector& residual) : peak_(peak), residual_(residual) {}

  double spent() const { return spent_; }

  Vertex axis(Index k, double sign) { return measured({{k}, {}, Vector::Constant(1, sign)}); }

  /// To a vertex from which no edge that is tried leads higher.
  Vertex ascend(Vertex at) {
    while (true) {
      check_cancelled();
      Vertex best = at;
      for (const Edge& edge : edges(at)) {
        const std::vector<Crossing> found = crossings(edge);
        if (found.empty()) continue;
        const Crossing highest = std::ranges::max(found, {}, &Crossing::height);
        if (!(highest.height > best.height * (1 + least_gain))) continue;
        if (Vertex next = arrive(edge, highest); next.height > best.height * (1 + least_gain)) best = next;
      }
      if (best.height == at.height) return at;
      at = best;
    }
  }

  /// A random vertex on a random edge.
  Vertex stray(const Vertex& at, Random& random) {
    const std::vector<Edge> ways = edges(at);
    if (ways.empty()) return at;
    const Edge& edge = ways[random.bits() % ways.size()];
    const std::vector<Crossing> found = crossings(edge);
    return found.empty() ? at : arrive(edge, found[random.bits() % found.size()]);
  }

 private:
  Vector products(const std::vector<Index>& support, const Vector& weights) {
    Vector sum = Vector::Zero(residual_.size());
    for (Index k = 0; k < weights.size(); ++k) sum += weights[k] * peak_.columns_.row(support[k]).transpose();
    spent_ += product(sum.size(), weights.size());
    return sum;
  }

  // From the weights alone, so that rounding in the bookkeeping can never overstate a height.
  Vertex measured(Vertex vertex) {
    vertex.weights /= vertex.weights.lpNorm<1>();
    vertex.height = std::abs(potential(peak_.slopes_, residual_, products(vertex.support, vertex.weights)));
    return vertex;
  }

  std::vector<Index> entering(const Vertex& at) {
    const Vector signs = products(at.support, at.weights).cwiseSign();
    const Vector pulls = residual_.array() * (peak_.slopes_.odd + peak_.slopes_.even * signs.array());
    spent_ += product(peak_.columns_.size());
    std::vector<Index> order = descending(dense::times(peak_.columns_, pulls).cwiseAbs());
    std::erase_if(order, [&](Index k) { return std::ranges::count(at.support, k) > 0; });
    order.resize(std::min(std::ssize(order), most_entering));
    return order;
  }

  // Each leaves one row's plane, or one coordinate's. All are at right angles to the vertex.
  std::vector<Edge> edges(const Vertex& at) {
    const Index size = at.weights.size();
    Matrix normals(size, size);
    normals.topRows(size - 1) = peak_.columns_(at.support, at.rows).transpose();
    normals.row(size - 1) = at.weights;
    const Matrix inverse = normals.inverse();
    std::vector<Edge> found;
    if (!inverse.allFinite()) return found;
    for (Index leaving = 0; leaving + 1 < size; ++leaving) {
      Edge& edge = found.emplace_back(Edge{at, inverse.col(leaving)});
      edge.from.rows.erase(edge.from.rows.begin() + leaving);
    }
    for (const Index k : entering(at)) {
      Edge& edge = found.emplace_back(Edge{at, Vector::Unit(size + 1, size)});
      for (Index r = 0; r + 1 < size; ++r)
        edge.along.head(size) -= peak_.columns_(k, at.rows[r]) * inverse.col(r);
      edge.from.support.push_back(k);
      edge.from.weights.conservativeResizeLike(Vector::Zero(size + 1));
    }
    for (Edge& edge : found) edge.along /= edge.along.lpNorm<1>();
    return found;
  }

  // The edge's crossings and their heights, by one pass in order of t. A term c |a + t b| starts as −c
  // sign(b) (a + t b), and changes its sign at its crossing.
  std::vector<Crossing> crossings(const Edge& edge) {
    const Index rows = residual_.size();
    Vector values(rows + edge.along.size()), rates(values.size());
    values << products(edge.from.support, edge.from.weights), edge.from.weights;
    rates << products(edge.from.support, edge.along), edge.along;
    spent_ += sorting_cost * static_cast<double>(rows);

    // Each is a value at t = 0, and a slope.
    Eigen::Vector2d sum(residual_.dot(values.head(rows)), residual_.dot(rates.head(rows))), norm(0, 0);
    sum *= peak_.slopes_.odd;
    const auto add = [&](Index plane, double sign) {
      const Eigen::Vector2d line(sign * values[plane], sign * rates[plane]);
      if (plane < rows) {
        sum += peak_.slopes_.even * residual_[plane] * line;
      } else {
        norm += line;
      }
    };
    std::vector<Crossing> found;
    found.reserve(values.size());
    for (Index plane = 0; plane < values.size(); ++plane) {
      const bool crosses = std::abs(rates[plane]) > in_plane * (plane < rows ? peak_.sizes_[plane] : 1);
      add(plane, std::copysign(1.0, crosses ? -rates[plane] : values[plane]));
      if (crosses) found.push_back({.place = -values[plane] / rates[plane], .plane = plane});
    }
    std::ranges::stable_sort(found, {}, &Crossing::place);
    for (Crossing& crossing : found) {
      const Eigen::Vector2d at(1, crossing.place);
      crossing.height = std::abs(sum.dot(at)) / (static_cast<double>(rows) * norm.dot(at));
      add(crossing.plane, std::copysign(2.0, rates[crossing.plane]));
    }
    return found;
  }

  Vertex arrive(const Edge& edge, const Crossing& crossing) {
    Vertex next = edge.from;
    next.weights += crossing.place * edge.along;
    if (const Index zeroed = crossing.plane - residual_.size(); zeroed < 0) {
      next.rows.push_back(crossing.plane);
    } else {
      const Index last = next.weights.size() - 1;
      next.support[zeroed] = next.support[last];
      next.weights[zeroed] = next.weights[last];
      next.support.pop_back();
      next.weights.conservativeResize(last);
    }
    return measured(std::move(next));
  }

  const L1Peak& peak_;
  const Vector& residual_;
  double spent_ = 0;
};

L1Peak::L1Peak(const Matrix& inputs, const Slopes& slopes)
    : columns_(inputs.transpose()), sizes_(inputs.cwiseAbs().rowwise().maxCoeff()), slopes_(slopes) {}

double L1Peak::height(const Vector& residual, const Vector& direction) const {
  return std::abs(potential(slopes_, residual, dense::transposed_times(columns_, direction))) /
         direction.lpNorm<1>();
}

double L1Peak::search(const Vector& residual, double budget, Random random) const {
  Climb climb(*this, residual);
  std::vector<Vertex> axes;
  for (Index k = 0; k < columns_.rows(); ++k) {
    for (const double sign : {1.0, -1.0}) axes.push_back(climb.axis(k, sign));
  }
  std::ranges::stable_sort(axes, std::greater(), &Vertex::height);
  Vertex best = axes.front();
  const auto climb_from = [&](const Vertex& start) {
    if (Vertex reached = climb.ascend(start); reached.height > best.height) best = std::move(reached);
  };
  for (Index k = 0; k < std::ssize(axes) && (k < least_starts || climb.spent() < budget); ++k)
    climb_from(axes[k]);
  for (Index k = 0; k < most_detours && columns_.rows() > 2 && climb.spent() < budget; ++k) {
    climb_from(climb.stray(climb.stray(best, random), random));
  }
  return best.height;
}

}  // namespace rhoflow
