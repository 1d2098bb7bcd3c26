#include "activation/gaussian/averager.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/dense.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using Eigen::ArrayXd;

constexpr double two_pi = 2 * std::numbers::pi;
// Beyond this wave number, the trapezoidal rule needs more nodes than Gauss–Legendre panels between σ's
// knots.
constexpr double most_wave_number = 400;
// As many heights as keep a product's operands in the cache.
constexpr Index heights_at_once = 16'384;

// A row for each node, and a column for each centre.
ArrayXd heights_at(const ArrayXd& nodes, const ArrayXd& centres, const ArrayXd& spreads) {
  ArrayXd heights(nodes.size() * centres.size());
  for (Index k = 0; k < nodes.size(); ++k)
    heights.segment(k * centres.size(), centres.size()) = centres + nodes[k] * spreads;
  return heights;
}

}  // namespace

Averager::Range Averager::Range::of(const ArrayXd& centres, const ArrayXd& spreads) {
  if (centres.size() == 0) return {0, 0, 0};
  return {centres.minCoeff(), centres.maxCoeff(), spreads.maxCoeff()};
}

// p_n times the density falls only as the square root of the density, so a series needs a wider range of
// integration than a mean.
Averager::Averager(const SphereLaw& law, const Integrand& integrand, Index terms, double precision,
                   const Range& range, Breaks breaks)
    : law_(law),
      integrand_(integrand),
      terms_(terms),
      reach_(1 + std::sqrt((terms > 2 ? 4 : 2) * -std::log(precision))) {
  if (const auto& sum = integrand.as_ramps; sum && sum->blur == 0) {
    is_sum_of_ramps_ = std::ranges::all_of(sum->ramps, [](const Ramp& ramp) { return ramp.order == 0; });
    is_homogeneous_ = is_sum_of_ramps_ && sum->offset == 0 &&
                      std::ranges::all_of(sum->ramps, [](const Ramp& ramp) { return ramp.knot == 0; });
  }
  if (is_homogeneous_) return;
  std::optional<double> wave = integrand.breaks.empty() ? wave_number(precision, range) : std::nullopt;
  // The error at a kink is about a thirtieth of the square of the step.
  if (!integrand.breaks.empty() && breaks != Breaks::cut) {
    wave = (breaks == Breaks::ignored_finely ? 3.7 : 1) *
           std::clamp(two_pi / std::sqrt(30 * precision), 4 * reach_,
                      most_wave_number / (precision > 1e-7 ? 4 : 2));
  }
  if (wave) shared_ = projection(even_rule(reach_, two_pi / (*wave + std::sqrt(terms - 1))), terms);
}

// The trapezoidal rule is exact up to its wave number. This raises that until the means stop changing, at the
// widest spread and at centres all over the range.
std::optional<double> Averager::wave_number(double precision, const Range& range) const {
  constexpr Index even_centres = 13;
  constexpr double growth = 1.35;
  ArrayXd centres(even_centres + 3);
  centres << ArrayXd::LinSpaced(even_centres, range.least_centre, range.most_centre),
      (range.most_spread * Eigen::Array3d(-0.4, 0, 0.7)).max(range.least_centre).min(range.most_centre);
  if (range.least_centre == range.most_centre) centres.conservativeResize(1);
  const ArrayXd spreads = ArrayXd::Constant(centres.size(), range.most_spread);
  const auto expanded = [&](double wave) {
    const Expansion blank{Matrix(1, centres.size()), Eigen::RowVectorXd(centres.size())};
    Expansions found{blank, blank, {}};
    project(projection(even_rule(reach_, two_pi / wave), 1), centres, spreads, 0, found);
    return found;
  };
  const auto agree = [&](const Expansion& a, const Expansion& b) {
    constexpr double rounding = 2e-15;
    return !((a.terms - b.terms).cwiseAbs().maxCoeff() >
             (precision + rounding) * std::sqrt(b.squares.maxCoeff()));
  };
  double wave = 1 + std::sqrt(-2 * std::log(precision));
  for (Expansions coarse = expanded(wave); wave < most_wave_number; wave *= growth) {
    Expansions fine = expanded(growth * wave);
    if (agree(coarse.value, fine.value) && agree(coarse.slope, fine.slope)) return wave;
    coarse = std::move(fine);
  }
  return std::nullopt;
}

Averager::Projection Averager::projection(NormalRule of_normal, Index terms) const {
  const NormalRule rule = law_.from_normal(std::move(of_normal));
  return {rule.nodes, law_.weighted_polynomials(rule, terms)};
}

Averager::Projection Averager::cut_projection(double centre, double spread) const {
  std::vector<double> cuts;
  add_cuts(integrand_.knots, centre, spread, reach_, cuts);
  for (double& cut : cuts) cut = law_.to_normal(cut);
  return projection(panel_rule(std::move(cuts), reach_, std::min(widest_panel, 10 / std::sqrt(terms_))),
                    terms_);
}

void Averager::project(const Projection& rule, const ArrayXd& centres, const ArrayXd& spreads, Index first,
                       Expansions& out) const {
  const Index nodes = rule.nodes.size(), count = centres.size();
  const ArrayXd heights = heights_at(rule.nodes, centres, spreads);
  Matrix both = integrand_.at(heights);
  const auto fill = [&](const double* values, Expansion& expansion) {
    const MatrixView function(values, nodes, count);
    auto terms = expansion.terms.middleCols(first, count);
    terms.setZero();
    dense::add_product(rule.basis.topRows(terms.rows()), function, terms);
    auto squares = expansion.squares.segment(first, count);
    squares.setZero();
    for (Index k = 0; k < nodes; ++k) squares += rule.basis(0, k) * function.row(k).cwiseAbs2();
  };
  fill(both.row(0).data(), out.value);
  fill(both.row(1).data(), out.slope);
  if (out.radial.terms.size() == 0) return;
  both.row(1).array() *= heights.transpose();
  fill(both.row(1).data(), out.radial);
}

ArrayXd Averager::means(const ArrayXd& centres, const ArrayXd& spreads) const {
  if (is_sum_of_ramps_) {
    const SumOfRamps& sum = integrand_.as_ramps.value();
    ArrayXd values = sum.offset + sum.slope * centres;
    for (const Ramp& ramp : sum.ramps) {
      for (Index i = 0; i < values.size(); ++i) {
        const double above = centres[i] - ramp.knot;
        values[i] +=
            ramp.weight * (spreads[i] > 1e-100 * std::abs(above) ? spreads[i] * law_.ramp(-above / spreads[i])
                                                                 : std::max(above, 0.0));
      }
    }
    return values;
  }
  if (!shared_) return expand(centres, spreads).value.terms.row(0);
  const Matrix both = integrand_.at(heights_at(shared_->nodes, centres, spreads));
  return dense::transposed_times(MatrixView(both.data(), shared_->nodes.size(), centres.size()),
                                 shared_->basis.row(0));
}

Averager::Expansions Averager::expand(const ArrayXd& centres, const ArrayXd& spreads, Wanted wanted) const {
  const Index count = centres.size();
  const bool has_radial = wanted == Wanted::radial;
  const auto blank = [&](Index rows, Index columns) {
    return Expansion{Matrix(rows, columns), Eigen::RowVectorXd(columns)};
  };
  Expansions out{blank(wanted == Wanted::slope ? 1 : terms_, count), blank(terms_, count),
                 blank(terms_, has_radial ? count : 0)};
  if (is_homogeneous_) {
    expand_ramp(centres, spreads, out);
    if (has_radial) out.radial = out.value;
    return out;
  }
  const Index at_once = shared_ ? std::max<Index>(heights_at_once / shared_->nodes.size(), 32) : 1;
  const Index nodes = shared_ ? shared_->nodes.size() : 10 * terms_;
  for_each_block({count, at_once}, product(count, nodes, 2 * terms_ + 40), [&](Index first, Index length) {
    const ArrayXd own_centres = centres.segment(first, length), own_spreads = spreads.segment(first, length);
    if (shared_) {
      project(*shared_, own_centres, own_spreads, first, out);
    } else {
      project(cut_projection(centres[first], spreads[first]), own_centres, own_spreads, first, out);
    }
  });
  return out;
}

// σ(h) = h σ′(h), and σ′ is a step at η = t. The polynomials solve ((1 − η²/D) w p_n′)′ = −λ_n w p_n, where w
// is the density and λ_n = n (1 + (n − 2)/D). So the step's coefficients are
//
//     E[p_n; η > t] = E[η; η > t] p_n′(t) λ_1/λ_n,
//
// and the recurrence of η p_n gives those of σ from them.
void Averager::expand_ramp(const ArrayXd& centres, const ArrayXd& spreads, Expansions& out) const {
  const SumOfRamps& sum = integrand_.as_ramps.value();
  const double low = sum.slope, jump = sum.ramps.empty() ? 0 : sum.ramps.front().weight;
  // Beyond this the density is 0 in doubles.
  constexpr double farthest = 40;
  const ArrayXd t = (spreads * farthest > centres.abs())
                        .select(-centres / spreads,
                                (centres > 0).select(-farthest, ArrayXd::Constant(centres.size(), farthest)));
  const ArrayXd beyond = t.unaryExpr([&](double at) { return law_.beyond(at); });
  const ArrayXd edge = t.unaryExpr([&](double at) { return law_.edge(at); });
  const auto eigenvalue = [&](double n) { return n * (1 + (n - 2) / law_.dim()); };

  // The polynomials and their derivatives carry the factor `edge`, which keeps them finite.
  Matrix slopes(terms_ + 1, t.size());
  slopes.row(0) = low + jump * beyond;
  ArrayXd p = edge, p_before = 0 * edge, derivative = p_before, derivative_before = p_before;
  for (Index n = 1; n <= terms_; ++n) {
    const double link = law_.link(n), earlier = law_.link(n - 1);
    derivative_before = (p + t * derivative - earlier * derivative_before) / link;
    p_before = (t * p - earlier * p_before) / link;
    p.swap(p_before);
    derivative.swap(derivative_before);
    slopes.row(n) = jump * eigenvalue(1) / eigenvalue(static_cast<double>(n)) * derivative;
  }
  const auto slope = [&](Index n) { return slopes.row(n).array().transpose(); };
  for (Index n = 0; n < out.value.terms.rows(); ++n) {
    out.value.terms.row(n) = centres * slope(n) + spreads * (law_.link(n + 1) * slope(n + 1) +
                                                             law_.link(n) * slope(std::max<Index>(n - 1, 0)));
  }
  out.slope.terms = slopes.topRows(terms_);

  // E[η²; η > t] follows from p_2 in the same way.
  const double gain = jump * (jump + 2 * low);
  const ArrayXd second = beyond + t * edge * (1 - 1 / law_.dim());
  out.slope.squares = low * low + gain * beyond;
  out.value.squares =
      low * low * (centres.square() + spreads.square()) +
      gain * (centres.square() * beyond + 2 * centres * spreads * edge + spreads.square() * second);
}

}  // namespace rhoflow
