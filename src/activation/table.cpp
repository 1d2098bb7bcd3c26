#include "activation/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

using simd::Size;

// The jump in each Taylor coefficient that fitting errors alone can cause where two pieces meet, in units of
// σ's size and the narrower piece's width. They grow as Markov's bounds on a polynomial's derivatives do.
constexpr std::array noise{1e-13, 1e-11, 1e-9, 1e-7, 1e-6};
// The least jump of σ′, relative to σ′, that counts as a kink. A jump in σ″ is located only to 1e-7, and so
// looks like a kink of that size.
constexpr double least_kink = 1e-5;
// Bisection leaves a piece this narrow only beside a break.
constexpr double narrow = 1.0 / 256;
// Each pair of ramps costs a bivariate probability. With more, quadrature is as fast.
constexpr std::size_t most_ramps = 12;
// A height or a value beyond these counts as an overflow.
constexpr double huge_height = 1e19, huge_value = 1e50;

}  // namespace

double taylor_coefficient(const double* row, int order, double z) {
  std::array<double, ActivationTable::terms> sums{};
  std::copy_n(row + ActivationTable::first_coefficient, sums.size(), sums.begin());
  const double offset = z - row[ActivationTable::anchor_column];
  for (int pass = 0; pass <= order; ++pass) {
    for (Size k = ActivationTable::terms - 2; k >= pass; --k) sums[k] += offset * sums[k + 1];
  }
  return sums[order];
}

ActivationTable::ActivationTable(std::string name, std::vector<double> rows)
    : name_(std::move(name)), rows_(std::move(rows)) {
  for (Size piece = 0; piece < std::ssize(rows_) / width; ++piece) {
    if (piece > 0) knots_.push_back(row(piece)[start_column]);
    Size degree = terms - 1;
    while (degree > 1 && row(piece)[first_coefficient + degree] == 0) --degree;
    degrees_.push_back(degree);
  }
  double unit = 0;
  for (int k = -8; k <= 8; ++k) unit = std::max(unit, std::abs(derivative(0, k / 8.0)));
  for (Size knot = 0; knot < std::ssize(knots_); ++knot) classify_knot(knot, unit);
}

void ActivationTable::classify_knot(Size knot, double unit) {
  const double z = knots_[knot], *left = row(knot), *right = row(knot + 1),
               reach = std::max(1.0, std::abs(z));
  const double span = std::min(z - left[start_column], right[end_column] - z);
  const auto gap = [&](int order) {
    return taylor_coefficient(right, order, z) - taylor_coefficient(left, order, z);
  };
  const double slope =
      std::max({unit, std::abs(taylor_coefficient(left, 1, z)), std::abs(taylor_coefficient(right, 1, z))});
  const double size = std::max({unit * reach, slope * std::abs(z), std::abs(taylor_coefficient(left, 0, z)),
                                std::abs(taylor_coefficient(left, 0, left[start_column])),
                                std::abs(taylor_coefficient(right, 0, right[end_column]))});
  const auto jumps = [&](int order) {
    return std::abs(gap(order)) * std::pow(span, order) > noise[order] * size;
  };

  const bool is_narrow = span < narrow * std::min(reach, 2.0);
  if (!is_narrow && !jumps(0) && !jumps(1) && !jumps(2) && !jumps(3) && !jumps(4)) return;
  breaks_.push_back(z);
  if (std::abs(gap(0)) > least_jump * size && (!jump_ || std::abs(z) < std::abs(*jump_))) jump_ = z;
  has_kink_ = has_kink_ || jump_ || (std::abs(gap(1)) > least_kink * slope && (jumps(1) || is_narrow));
  if (gap(1) != 0) ramps_.push_back({.weight = gap(1), .knot = z});
  if (jumps(0)) ramps_.push_back({.weight = gap(0), .order = 1, .knot = z});
}

std::optional<SumOfRamps> ActivationTable::as_ramps() const {
  if (std::ranges::max(degrees_) > 1 || ramps_.size() > most_ramps) return std::nullopt;
  const double* first = row(piece_of(breaks_.empty() ? 0 : breaks_.front()));
  return SumOfRamps{
      .ramps = ramps_, .offset = taylor_coefficient(first, 0, 0), .slope = taylor_coefficient(first, 1, 0)};
}

Size ActivationTable::piece_of(double z) const {
  return std::ranges::lower_bound(knots_, z) - knots_.begin();
}

double ActivationTable::derivative(int order, double z) const {
  return std::tgamma(order + 1) * taylor_coefficient(row(piece_of(z)), order, z);
}

ActivationTable::Window ActivationTable::window(double least, double most) const {
  const double start = rows_[start_column], end = row(std::ssize(knots_))[end_column];
  const auto is_overflow = [&](double edge) {
    return std::abs(edge) > huge_height || std::abs(derivative(0, edge)) > huge_value;
  };
  const bool is_below = least < start && !is_overflow(start);
  if (is_below || (most > end && !is_overflow(end))) {
    throw SolverFailure(fmt::format(
        "the activation {} is needed at z = {:.4g}, and could be tabulated only from {:g} to {:g}; "
        "beyond that it is not finite, or varies too fast",
        quote(name_), is_below ? least : most, start, end));
  }
  const Size first = piece_of(least), count = std::max<Size>(piece_of(most) - first, 0) + 1;
  return {row(first), count, std::ranges::max(std::span(degrees_).subspan(first, count)), start, end};
}

}  // namespace rhoflow
