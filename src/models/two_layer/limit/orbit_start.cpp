#include "models/two_layer/limit/orbit_start.hpp"

#include <algorithm>
#include <bit>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "config/conflicts.hpp"
#include "config/option.hpp"
#include "support/cancel.hpp"
#include "support/in_doubles.hpp"
#include "support/quadrature.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// In more coordinates, scrambled Sobol points are used in place of a lattice rule.
constexpr Index most_lattice_coordinates = 3;
// In standard deviations. The mass there is 1e-136, and the square of a particle's growth must stay finite.
constexpr double farthest_node = 25;

// The length of a standard normal vector of this dimension, at the quantile of the normal number z.
double chi_quantile(double dim, double z) {
  const double tail = std::erfc(std::abs(z) / std::numbers::sqrt2) / 2;
  return std::sqrt(2 * (z > 0 ? boost::math::gamma_q_inv(dim / 2, tail, InDoubles())
                              : boost::math::gamma_p_inv(dim / 2, tail, InDoubles())));
}

}  // namespace

OrbitStart::OrbitStart(const Config& config, const StartLaw& law, const Orbits& orbits)
    : config_(config),
      law_(law),
      orbits_(orbits),
      signals_(orbits.is_dimension_free() ? 0 : orbits.signals() + (orbits.whole->encoding.bias ? 1 : 0)),
      has_radius_(law.has_unbounded_inner() && !orbits.is_dimension_free()),
      has_outer_(law.has_random_outer()),
      is_odd_(law.is_symmetric() && has_parity(make_flow(config).activation, -1)),
      twins_(law.is_symmetric() && !is_odd_ ? 2 : 1),
      // With one coordinate there are nodes to spare, so the tails, which take longest to align, get more.
      least_widths_(Matrix::Constant(1, coordinates(), coordinates() == 1 ? 3 : 1)) {}

// Sampled from N(0, w²), the weighted integrand vanishes at a face of the cube as the power w² − 1. The error
// from the faces is then count^(−w²) times the integrand's variation along that coordinate. This is the least
// w that meets the aim, since a larger one wastes nodes in the tails. It is capped lower for Sobol points,
// which cannot reach so high an order.
Vector OrbitStart::widths(Index count, double tolerance) const {
  const double nodes = std::max(static_cast<double>(count), 8.0), size = static_cast<double>(coordinates());
  // The tolerance is about accuracy/20, so this aims at a quarter of the accuracy.
  const double aim = tolerance > 0 ? 5 * tolerance : std::pow(nodes, -1 - 4 / size);
  Eigen::ArrayXd changes = Eigen::ArrayXd::Ones(coordinates());
  // s varies by only 1/√(2D), and the flow does not amplify that.
  if (has_radius_) changes[signals_] = 0.2 / std::sqrt(orbits_.law->dim());
  const double most = uses_lattice() ? 12 / size / size + 1 : 1 + 1.5 / size;
  return ((changes / aim).log() / std::log(nodes)).max(1).min(most).sqrt();
}

bool OrbitStart::uses_lattice() const {
  return coordinates() <= most_lattice_coordinates;
}

// Each component of the mixture has its own rule. A node's mass is the ratio of the start's density to the
// whole mixture's, whichever component drew it (the balance heuristic of Veach and Guibas, 1995).
Particles OrbitStart::quadrature(const Draw& draw, Index seed) const {
  const Index each = std::max<Index>(draw.width / twins_ / components(), 1);
  const Matrix spreads =
      least_widths_.cwiseMax(widths(each, draw.tolerance).transpose().replicate(components(), 1));
  const Vector log_volumes = spreads.array().log().rowwise().sum();
  const bool is_half = draw.role == Role::first_half || draw.role == Role::second_half;
  const Index taken = is_half ? each / 2 : each, half = draw.role == Role::second_half ? 1 : 0;
  Matrix normals(components() * taken, coordinates());
  Vector weights(normals.rows());
  for (Index c = 0; c < components(); ++c) {
    const auto own_seed = static_cast<Index>(Random(seed, Purpose::replicates, c).bits() >> 1);
    const Matrix uniforms = uses_lattice()
                                ? shifted_lattice(each, coordinates(), own_seed)
                                : quadrature_nodes(each, 1, coordinates(), false, own_seed).uniforms;
    for (Index k = 0; k < taken; ++k) {
      const Index row = is_half && uses_lattice() ? 2 * k + half : half * taken + k;
      Eigen::RowVectorXd node = uniforms.row(row).unaryExpr(&normal_quantile).cwiseProduct(spreads.row(c));
      if (node.norm() > farthest_node) node *= farthest_node / node.norm();
      const Vector squares = (spreads.cwiseInverse() * node.asDiagonal()).rowwise().squaredNorm();
      weights[c * taken + k] =
          1 / ((node.squaredNorm() - squares.array()) / 2 - log_volumes.array()).exp().sum();
      normals.row(c * taken + k) = node;
    }
  }
  return place(normals, std::move(weights));
}

// Hermite teachers and formulas attract neurons along the axes of u or along its diagonals.
std::optional<OrbitStart::Rays> OrbitStart::rays() const {
  constexpr Index most_axes = 6;
  constexpr double near = 10, jitter = 0.2;
  const Index k = orbits_.signals(), axes = std::min(k, most_axes);
  if (signals_ == 0) return std::nullopt;
  std::vector<Vector> directions;
  for (Index axis = 0; axis < axes; ++axis) directions.emplace_back(Vector::Unit(k, axis));
  for (const double first : {1.0, -1.0}) {
    if (k > 1)
      directions.emplace_back(
          Vector::NullaryExpr(k, [&](Index axis) { return axis == 0 ? first : 1.0; }).normalized());
  }
  // At √D standard deviations, |u| equals the typical |Θ|, so the rays go no further.
  const double farthest = std::max(std::sqrt(orbits_.law->dim()), near / 2);

  Rays rays;
  std::vector<double> nodes, weights;
  const auto after = [&](double radius) {
    return radius + (radius < near ? 1 : (radius < farthest_node ? 2 : radius));
  };
  for (double radius = 0.5; radius <= farthest;) {
    for (Index ray = 0; ray < 2 * std::ssize(directions); ++ray) {
      Vector node = jitter * Random(0, Purpose::quadrature, std::ssize(weights)).normal_vector(coordinates());
      node.head(k) += (ray % 2 == 0 ? radius : -radius) * directions[ray / 2];
      if (has_outer_) node[coordinates() - 1] = 1;
      nodes.insert(nodes.end(), node.begin(), node.end());
      // Beyond `farthest_node` the mass is overstated. If such a node still carries no weight, none there
      // does.
      weights.push_back(std::exp(-std::pow(std::min(radius, farthest_node), 2) / 2));
      rays.radii.insert(rays.radii.end(), twins_, radius);
      rays.is_on_axis.insert(rays.is_on_axis.end(), twins_, ray / 2 < axes);
    }
    radius = after(radius);
  }
  rays.start = place(MatrixView(nodes.data(), std::ssize(weights), coordinates()),
                     VectorView(weights.data(), std::ssize(weights)));
  return rays;
}

// In k dimensions, N(0, w² I) has the most density at the radius r if w = r/√k. It is aimed at `inwards`
// times the largest amplified radius, since most amplified neurons start nearer than that. If they start
// along the axes, widening all the axes at once would waste nearly every node, so each gets its own
// component.
void OrbitStart::reach(const Rays& rays, const Vector& peaks) {
  // A pilot node matters if it ever carries `least_share`. The unwidened law covers radii up to `ordinary`.
  constexpr double least_share = 1e-3, ordinary = 4, inwards = 0.7;
  constexpr Index most_components = 64;
  double radius = 0, along_axes = 0, along_diagonals = 0;
  for (Index j = 0; j < peaks.size(); ++j) {
    if (peaks[j] > least_share) radius = std::max(radius, rays.radii[j]);
    if (rays.radii[j] > ordinary) (rays.is_on_axis[j] ? along_axes : along_diagonals) += peaks[j];
  }
  if (radius <= ordinary) return;
  if (radius >= farthest_node) {
    refuse(config_, "solver.until",
           "the flow amplifies neurons that are rarer than one in 1e136, which doubles cannot follow; lower "
           "solver.until or data.dim");
  }
  const Index k = orbits_.signals();
  const bool is_mixture = along_axes > along_diagonals && k <= most_components;
  const auto count = static_cast<Index>(is_mixture ? std::bit_ceil(static_cast<std::size_t>(k)) : 1);
  least_widths_ = least_widths_.replicate(count, 1).eval();
  for (Index c = 0; c < components(); ++c) {
    const bool is_axis = is_mixture && c < k;
    auto widened = least_widths_.row(c).segment(is_axis ? c : 0, is_axis ? 1 : k);
    widened = widened.cwiseMax(inwards * radius / std::sqrt(widened.size()));
  }
}

Particles OrbitStart::place(const Matrix& normals, Vector weights) const {
  const Config::Start& keys = config_.particles;
  const Index k = orbits_.signals(), dim = k + (orbits_.whole->encoding.bias ? 2 : 1);
  const double rest = orbits_.law->dim(), all = rest + static_cast<double>(signals_);
  std::vector<SphereMap> spheres;
  for (Index c = 0; !has_radius_ && c < signals_; ++c) spheres.emplace_back(all - static_cast<double>(c));

  Particles start(twins_ * normals.rows(), dim);
  for (Index node = 0; node < normals.rows(); ++node) {
    check_cancelled();
    Vector inner = Vector::Zero(dim);
    // On a sphere, each coordinate is a fraction of the length that the earlier ones leave.
    inner[k] = has_radius_ ? chi_quantile(rest, normals(node, signals_)) / std::sqrt(all) : 1;
    for (Index c = 0; c < signals_; ++c) {
      const double z = normals(node, c);
      inner[c < k ? c : k + 1] = has_radius_ ? z / std::sqrt(all) : inner[k] * spheres[c].coordinate(z);
      if (has_radius_) continue;
      inner[k] *= std::exp(-z * z / (2 * (all - static_cast<double>(c) - 1)));
      weights[node] *= spheres[c].weight(z);
    }
    inner *= keys.scale;
    double outer = starts_balanced(config_) ? inner.norm() : keys.outer_scale.value();
    if (has_outer_) outer *= std::abs(normals(node, coordinates() - 1));
    // Every second node is written as (−Θ, −θ), the same function but in ρ₋. s stays positive, since an orbit
    // contains −s ω too.
    if (is_odd_ && node % 2 == 1) {
      inner = -inner;
      inner[k] = -inner[k];
      outer = -outer;
    }
    for (Index twin = 0; twin < twins_; ++twin) {
      start.inner().row(twins_ * node + twin) = inner;
      start.outer()[twins_ * node + twin] = twin == 0 ? outer : -outer;
      start.mass()[twins_ * node + twin] = weights[node];
    }
  }
  start.mass() *= keys.output_scale / start.mass().sum();
  return start;
}

}  // namespace rhoflow
