// Chebyshev interpolation on the octaves of |z|, each bisected until its pieces fit. Bisection closes in on a
// kink from both sides, and the pieces of each side are then joined again.
#include "activation/tabulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "activation/table.hpp"
#include "rhoflow/errors.hpp"

namespace rhoflow {
namespace {

using Table = ActivationTable;
constexpr Index terms = Table::terms;
constexpr double rounding = std::numeric_limits<double>::epsilon();

constexpr double core = 8, farthest = 0x1p64, largest_value = 1e150;
// In units of the rounding of σ's size: the error of a piece, and a coefficient that is only noise.
constexpr double allowed_error = 16, negligible = 2, negligible_at_zero = 50;
// Up to this height an octave is also checked at so many even points, lest a narrow feature be missed.
constexpr double probed_height = 64, probes_per_octave = 2048;
// A kink takes about 100 fits.
constexpr Index fits_per_core_octave = 20'000, fits_per_outer_octave = 2000;
// Widths relative to max(|z|, 1). A piece below the first is not split again, and one below the second is
// merged into its neighbours.
constexpr double finest = 1e-15, sliver = 1e-9;

// Why an octave has no table.
struct Obstacle {
  std::string words;
};

struct Piece {
  std::array<double, Table::width> row{};
  double size = 0;  // Of σ, for its rounding.
  bool fits = false;

  double start() const { return row[Table::start_column]; }
  double end() const { return row[Table::end_column]; }
  double span() const { return end() - start(); }
  double reach() const { return std::max({1.0, -start(), end()}); }
  double at(double z, int order = 0) const { return taylor_coefficient(row.data(), order, z); }
};

Piece piece_on(double start, double end) {
  return {.row = {start, end, start < 0 ? end : start}};
}

long double angle_of(Index node) {
  return std::numbers::pi_v<long double> * (static_cast<long double>(node) + 0.5L) / terms;
}

// With t running from −1 at the anchor to 1 at the far end, and u = (t + 1)/2.
struct Chebyshev {
  std::array<std::array<long double, terms>, terms> at_nodes{}, in_powers{};  // T_k at each node, and in uʲ.

  Chebyshev() {
    in_powers[0] = {1};
    in_powers[1] = {-1, 2};
    for (Index k = 0; k < terms; ++k) {
      for (Index j = 0; j < terms; ++j) {
        at_nodes[k][j] = std::cos(static_cast<long double>(k) * angle_of(j));
        if (k >= 2)
          in_powers[k][j] =
              (j > 0 ? 4 * in_powers[k - 1][j - 1] : 0) - 2 * in_powers[k - 1][j] - in_powers[k - 2][j];
      }
    }
  }
};

// From σ at the nodes.
void interpolate(const double* values, Piece& piece) {
  static const Chebyshev chebyshev;
  std::array<long double, terms> series{};
  for (Index k = 0; k < terms; ++k) {
    for (Index j = 0; j < terms; ++j)
      series[k] += (k == 0 ? 1 : 2) * chebyshev.at_nodes[k][j] * values[j] / terms;
  }
  Index degree = terms - 1;
  while (degree > 0 && std::abs(series[degree]) <= negligible * rounding * piece.size) --degree;
  const long double step = piece.start() < 0 ? -piece.span() : piece.span();
  long double power = 1;
  for (Index j = 0; j <= degree; ++j, power *= step) {
    long double sum = 0;
    for (Index k = j; k <= degree; ++k) sum += series[k] * chebyshev.in_powers[k][j];
    piece.row[Table::first_coefficient + j] = static_cast<double>(sum / power);
  }
}

class Octave {
 public:
  // σ is taken to be no more exact than the rounding of `least_size`.
  Octave(const Sampler& sampler, double start, double end, double least_size)
      : sampler_(sampler), whole_(piece_on(start, end)), least_size_(least_size) {}

  std::vector<Piece> pieces() const { return joined(bisected()); }

 private:
  // The nodes, and then the points at which the fit is checked. σ may jump at either end.
  void add_points(const Piece& piece, std::vector<double>& points) const {
    const double anchor = piece.row[Table::anchor_column],
                 step = piece.start() < 0 ? -piece.span() : piece.span();
    const auto add = [&](double angle) { points.push_back(anchor + step * (1 + std::cos(angle)) / 2); };
    for (Index j = 0; j < terms; ++j) add(static_cast<double>(angle_of(j)));
    for (Index j = 1; j < terms; ++j) add(std::numbers::pi * static_cast<double>(j) / terms);
    points.push_back(piece.start() + rounding * piece.reach());
    points.push_back(piece.end() - rounding * piece.reach());
    if (whole_.reach() > probed_height) return;
    const double spacing = whole_.span() / probes_per_octave;
    for (double k = std::floor(piece.start() / spacing); (k + 0.3) * spacing < piece.end(); ++k) {
      if ((k + 0.3) * spacing > piece.start()) points.push_back((k + 0.3) * spacing);
    }
  }

  // All in one call, which may be to Python.
  void fit(std::vector<Piece>& pieces) const {
    std::vector<double> points;
    std::vector<Index> firsts;
    for (const Piece& piece : pieces) {
      firsts.push_back(std::ssize(points));
      add_points(piece, points);
    }
    firsts.push_back(std::ssize(points));
    const Vector values = sampler_(VectorView(points.data(), std::ssize(points)));
    for (Index i = 0; i < values.size(); ++i) {
      if (!(std::abs(values[i]) <= largest_value))
        throw Obstacle{fmt::format("is {} at z = {:.4g}",
                                   std::isnan(values[i]) ? "not a number" : "too large", points[i])};
    }
    for (std::size_t p = 0; p < pieces.size(); ++p) {
      Piece& piece = pieces[p];
      const auto own = values.segment(firsts[p], firsts[p + 1] - firsts[p]);
      // The rounding of z itself counts where σ is steep.
      const double steepness = (own.maxCoeff() - own.minCoeff()) / piece.span();
      piece.size = std::max(
          {least_size_, own.cwiseAbs().maxCoeff(), steepness * std::max(-piece.start(), piece.end())});
      interpolate(own.data(), piece);
      double error = 0;
      for (Index i = terms; i < own.size(); ++i)
        error = std::max(error, std::abs(piece.at(points[firsts[p] + i]) - own[i]));
      piece.fits = error <= allowed_error * rounding * piece.size;
    }
  }

  std::vector<Piece> bisected() const {
    std::vector<Piece> done, open{whole_};
    Index budget = whole_.reach() <= core ? fits_per_core_octave : fits_per_outer_octave;
    while (!open.empty()) {
      budget -= std::ssize(open);
      if (budget < 0) {
        throw Obstacle{
            fmt::format("is too rough to tabulate near z = {:.4g}: it needs double precision, and at "
                        "most some tens of kinks",
                        open[open.size() / 2].start())};
      }
      fit(open);
      for (const Piece& piece : std::exchange(open, {})) {
        if (piece.fits || piece.span() <= finest * piece.reach()) {
          done.push_back(piece);
          continue;
        }
        const double middle = piece.start() + piece.span() / 2;
        open.insert(open.end(), {piece_on(piece.start(), middle), piece_on(middle, piece.end())});
      }
    }
    std::ranges::sort(done, {}, &Piece::start);
    return done;
  }

  // Merges neighbours that fit as one piece. Those of equal width are not tried: they are usually the halves
  // of a piece that did not fit.
  std::vector<Piece> joined(const std::vector<Piece>& pieces) const {
    std::vector<Piece> kept;
    for (const Piece& piece : pieces) {
      if (!kept.empty() && kept.back().span() != piece.span()) {
        std::vector both{piece_on(kept.back().start(), piece.end())};
        fit(both);
        if (both[0].fits) {
          kept.back() = both[0];
          continue;
        }
      }
      kept.push_back(piece);
    }
    return kept;
  }

  const Sampler& sampler_;
  Piece whole_;
  double least_size_;
};

// Tabulates one side of 0. A formula whose terms cancel, such as √(z² + 1) − z, has a rounding error of ε
// |z|. Outside the core, the allowed error is raised to that after the first octave that fails.
void add_side(const Sampler& sampler, double side, double unit, std::vector<Piece>& pieces) {
  bool cancels = false;
  for (double far = 1; far <= farthest;) {
    const double near = far > 1 ? side * far / 2 : 0;
    try {
      const double least_size = far <= core || cancels ? unit * far : unit * core;
      const std::vector<Piece> more =
          Octave(sampler, std::min(near, side * far), std::max(near, side * far), least_size).pieces();
      pieces.insert(pieces.end(), more.begin(), more.end());
      far *= 2;
    } catch (const Obstacle& obstacle) {
      if (far <= core) throw InputError(obstacle.words);
      if (std::exchange(cancels, true)) return;
    }
  }
}

// Removes the tiny pieces that bisection leaves around a kink or a jump. Their neighbours are extended, to
// where they intersect if they do.
std::vector<Piece> without_slivers(const std::vector<Piece>& pieces) {
  std::vector<Piece> kept;
  double peak = 0;
  for (Piece piece : pieces) {
    if (piece.span() < sliver * piece.reach()) {
      peak = std::max(peak, std::abs(piece.at(piece.start())));
      continue;
    }
    if (!kept.empty()) {
      Piece& last = kept.back();
      double knot = last.end() <= 0 && piece.start() >= 0 ? 0 : (last.end() + piece.start()) / 2;
      const double size = std::max(last.size, piece.size), gap = piece.at(knot) - last.at(knot);
      if (peak > 100 * size) throw InputError(fmt::format("is unbounded near z = {:.4g}", knot));
      const double shift = gap / (last.at(knot, 1) - piece.at(knot, 1));
      if (knot != 0 && std::abs(gap) > negligible * rounding * size &&
          std::abs(shift) < sliver * piece.reach() / 4)
        knot += shift;
      last.row[Table::end_column] = piece.row[Table::start_column] = knot;
    }
    kept.push_back(piece);
    peak = 0;
  }
  return kept;
}

// Makes exact those coefficients at z = 0 that are within noise of it, so that σ keeps its relative accuracy
// for tiny weights.
void clean_at_zero(Piece& piece, double value) {
  double* coefficients = piece.row.data() + Table::first_coefficient;
  for (Index k = 0; k < terms; ++k) {
    const double exact = k == 0 ? value : 0;
    if (std::abs(coefficients[k] - exact) * std::pow(piece.span(), k) <=
        negligible_at_zero * rounding * piece.size)
      coefficients[k] = exact;
  }
}

}  // namespace

std::vector<double> tabulate(const Sampler& sampler) {
  const Vector near_zero = sampler(Vector::LinSpaced(65, -1, 1));
  const double unit = near_zero.array().isFinite().select(near_zero.cwiseAbs(), 0).maxCoeff();
  std::vector<Piece> pieces;
  for (const double side : {-1, 1}) add_side(sampler, side, unit, pieces);
  std::ranges::sort(pieces, {}, &Piece::start);
  pieces = without_slivers(pieces);

  Vector ends(pieces.size());
  std::ranges::transform(pieces, ends.begin(), &Piece::end);
  const Vector at_ends = sampler(ends);
  std::vector<double> rows;
  for (Index p = 0; p < ends.size(); ++p) {
    Piece& piece = pieces[p];
    if (piece.row[Table::anchor_column] == 0) clean_at_zero(piece, near_zero[near_zero.size() / 2]);
    // An isolated value at a jump, such as sign(0), gets a piece of its own that holds only that point.
    const bool is_apart =
        std::abs(at_ends[p] - piece.at(ends[p])) > least_jump * piece.size && std::isfinite(at_ends[p]);
    if (is_apart) piece.row[Table::end_column] = std::nextafter(ends[p], -HUGE_VAL);
    rows.insert(rows.end(), piece.row.begin(), piece.row.end());
    const Piece point{.row = {piece.end(), ends[p], ends[p], at_ends[p]}};
    if (is_apart) rows.insert(rows.end(), point.row.begin(), point.row.end());
  }
  return rows;
}

}  // namespace rhoflow
