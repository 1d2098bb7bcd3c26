#include "models/two_layer/kinks/planes.hpp"

#include <cmath>

#include "models/two_layer/measure/size.hpp"
#include "panels/sampled_kernels.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// A particle could not lie on one of two planes this close without lying on the other.
constexpr double same_direction = on_plane;
// A table of all the cosines saves a dot product for each look-up, and takes 32 MB at this size.
constexpr Index most_tabulated_planes = 2048;

}  // namespace

Planes::Planes(const Matrix& inputs, double leak)
    : dim_(inputs.cols()),
      leak_(leak),
      normals_(Matrix::Zero(simd::padded(inputs.rows()), simd::padded(dim_))),
      probe_(Random(0, Purpose::directions).unit_vector(dim_)) {
  rows_.reserve(inputs.rows());
  for (Index i = 0; i < inputs.rows(); ++i) {
    check_cancelled();
    Row row = locate(inputs.row(i).data());
    if (row.plane < 0 && row.length > 0) {
      row.plane = count_++;
      const Vector unit = inputs.row(i) / row.length;
      normals_.row(row.plane).head(dim_) = unit;
      for (Index k = row.plane + lead_; k < dim_; ++k) lead_ = unit[k] != 0 ? k + 1 - row.plane : lead_;
      by_key_.emplace(key(unit), row.plane);
    }
    rows_.push_back(row);
  }
  normals_.conservativeResize(simd::padded(count_), Eigen::NoChange);
  tiles_.resize(normals_.rows() * dim_);
  simd::pack_tiles(normals_.data(), width(), count_, dim_, tiles_.data());
  if (count_ <= most_tabulated_planes && (dim_ > 16 || count_ <= 128)) {
    cosines_ = dense::row_products(normals_, normals_);
  }
}

// Equal for parallel and opposite directions, and seldom close for others.
double Planes::key(const Vector& unit) const {
  return std::abs(unit.dot(probe_));
}

Planes::Row Planes::locate(const double* point) const {
  const double length = safe_norm(point, dim_);
  if (length == 0) return {};
  const Vector unit = VectorView(point, dim_) / length;
  const double own = key(unit);
  for (auto near = by_key_.lower_bound(own - same_direction);
       near != by_key_.end() && near->first <= own + same_direction; ++near) {
    const auto other = normal(near->second).head(dim_).transpose();
    const double side = unit.dot(other) > 0 ? 1 : -1;
    if ((unit - side * other).norm() <= same_direction) return {near->second, side * length};
  }
  return {-1, length};
}

void Planes::cosines(Index plane, const Index* others, Index count, double* cosines) const {
  if (cosines_.size() == 0) return simd::listed_dots(normals(), others, count, normal(plane).data(), cosines);
  for (Index k = 0; k < count; ++k) cosines[k] = cosines_(plane, others[k]);
}

// Converts ReLU's pulls to those of a leaky σ: σ′(0) acts everywhere, and σ′ − σ′(0) on each side of the
// plane.
void Planes::add_leak(Pulls& pulls) const {
  const double base = slope_at_zero(), open = 1 - base, shut = leak_ - base;
  const Vector along = pulls.above, against = pulls.below, constant = base * (along + against);
  pulls.above = open * along + shut * against;
  pulls.below = shut * along + open * against;
  pulls.everywhere = dense::transposed_times(normals_, constant);
  pulls.gross_everywhere = constant.lpNorm<1>();
}

Pulls Planes::pulls(const Vector& residual, double sign) const {
  Pulls pulls{Vector::Zero(normals_.rows()), Vector::Zero(normals_.rows())};
  const double share = sign / static_cast<double>(rows_.size());
  for (Index i = 0; i < residual.size(); ++i) {
    const Row& row = rows_[i];
    if (row.plane < 0) continue;
    const double pull = share * residual[i] * row.length;
    (row.length > 0 ? pulls.above : pulls.below)[row.plane] += pull;
    pulls.noise += force_rounding * std::abs(pull);
  }
  if (leak_ != 0) add_leak(pulls);
  const double total = pulls.above.cwiseAbs().sum() + pulls.below.cwiseAbs().sum() + pulls.gross_everywhere;
  pulls.rounding = total > 0 ? pulls.noise / total : 0;
  return pulls;
}

}  // namespace rhoflow
