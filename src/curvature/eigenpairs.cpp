#include "curvature/eigenpairs.hpp"

#include <Spectra/SymEigsSolver.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"
#include "support/dense.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// More vectors need fewer restarts, and more memory and orthogonalisation.
constexpr Index lanczos_vectors = 30;
// For choosing between Lanczos and the dense matrix. The greatest eigenvalues are usually well separated, and
// the least clustered.
constexpr Index usual_products_for_greatest = 50, usual_products_for_least = 500;
constexpr Index most_dense_directions = 1000;
constexpr double most_dense_entries = 1e7;

Vector random_direction(const HessianOperator& hessian, Index number) {
  Vector direction = Random(0, Purpose::power_iteration, number, 1).normal_vector(hessian.size());
  hessian.leave_out(direction);
  return direction.normalized();
}

Eigenpair measured(HessianOperator& hessian, Vector vector) {
  hessian.leave_out(vector);
  vector.normalize();
  const Vector image = hessian.times(vector);
  const double value = vector.dot(image), residual = (image - value * vector).stableNorm();
  return {value, std::move(vector), residual};
}

Extremes by_whole_matrix(HessianOperator& hessian, const Wanted& wanted) {
  const Index count = hessian.directions();
  Matrix basis(count, hessian.size()), images(count, hessian.size());
  for (Index k = 0; k < count; ++k) basis.row(k) = random_direction(hessian, k);
  basis = dense::orthonormal_rows(std::move(basis));
  for (Index k = 0; k < count; ++k) {
    check_cancelled();
    Vector direction = basis.row(k);
    hessian.leave_out(direction);
    images.row(k) = hessian.times(direction);
  }
  const Matrix matrix = dense::row_products(basis, images);
  const dense::Spectrum spectrum = dense::spectrum((matrix + matrix.transpose()) / 2);
  const auto pair = [&](Index k) {
    return measured(hessian, dense::transposed_times(basis, spectrum.vectors.row(k)));
  };
  Extremes extremes;
  for (Index k = 0; k < wanted.least; ++k) extremes.least.push_back(pair(count - 1 - k));
  for (Index k = 0; k < wanted.greatest; ++k) extremes.greatest.push_back(pair(k));
  return extremes;
}

// A lower estimate of |H|, by power iteration.
double rough_norm(HessianOperator& hessian) {
  constexpr Index iterations = 12;
  Vector vector = random_direction(hessian, 0);
  double norm = 1;
  for (Index k = 0; k < iterations && norm > 0; ++k) {
    vector = hessian.times(vector / norm);
    norm = vector.stableNorm();
  }
  return norm;
}

// Finds one end of the spectrum. One Lanczos run finds several eigenvalues, but sees a multiple one only
// once. So further runs, with deflation, each seek one more until that lies further in than those that are
// wanted. Spectra is given 3 ± H/|H|, which is positive, and 0 on the excluded and deflated directions. So
// the wanted eigenvalue is its greatest, and its relative tolerance is relative to |H| even where λ is 0.
class Lanczos {
 public:
  using Scalar = double;

  Lanczos(HessianOperator& hessian, double norm, double sign) : hessian_(hessian), norm_(norm), sign_(sign) {}

  std::vector<Eigenpair> find(Index count, Index products) {
    if (count == 0) return {};
    find_together(count, products);
    for (;;) {
      std::ranges::stable_sort(found_, std::greater(),
                               [&](const Eigenpair& pair) { return sign_ * pair.value; });
      // One eigenvalue needs no further run, since its multiplicity does not matter.
      if (std::ssize(found_) == hessian_.directions() || (count == 1 && !found_.empty())) break;
      const double last = std::ssize(found_) < count
                              ? -HUGE_VAL
                              : sign_ * found_[count - 1].value + found_[count - 1].residual;
      Eigenpair pair = next(products, last);
      // Whatever its residual, a Ritz value shows that some eigenvalue lies at least as far out.
      if (sign_ * pair.value <= last + tolerances.back() * norm_) break;
      found_.push_back(std::move(pair));
    }
    found_.resize(count);
    return std::move(found_);
  }

  Index rows() const { return hessian_.size(); }
  Index cols() const { return hessian_.size(); }
  void perform_op(const double* in, double* out) const {
    check_cancelled();
    const Vector vector = deflated(VectorView(in, rows()));
    VectorSpan(out, rows()) = deflated(shift * vector + sign_ * (hessian_.times(vector) / norm_));
  }

 private:
  static constexpr double shift = 3;
  static constexpr std::array tolerances{3e-4, 1e-6, 1e-8, 1e-10};

  Vector deflated(Vector vector) const {
    hessian_.leave_out(vector);
    for (const Eigenpair& pair : found_) vector -= pair.vector.dot(vector) * pair.vector;
    return vector;
  }

  // Keeps those that converge within the budget of one.
  void find_together(Index count, Index products) {
    const Index vectors = std::min(lanczos_vectors, rows()), sought = std::min(count, vectors / 3);
    const Eigenpair start = measured(hessian_, random_direction(hessian_, 0));
    if (sought < 2 || start.residual <= tolerances.back() * norm_) return;
    Spectra::SymEigsSolver<Lanczos> solver(*this, sought, vectors);
    solver.init(start.vector.data());
    solver.compute(Spectra::SortRule::LargestAlge, products / (vectors - sought), tolerances.back());
    const Eigen::MatrixXd converged = solver.eigenvectors();
    for (Index k = 0; k < converged.cols(); ++k) found_.push_back(measured(hessian_, converged.col(k)));
  }

  // Spectra returns no vector unless it meets its tolerance, so that is tightened in stages while the budget
  // lasts, or until ±λ is clearly under `least_wanted`.
  Eigenpair next(Index products, double least_wanted) {
    // A Ritz vector with the weight w on an eigenvector is within residual/√w of its eigenvalue.
    constexpr double residuals_of_doubt = 30;
    constexpr Index most_restarts = 1000;
    const Index vectors = std::min(lanczos_vectors, rows());
    Eigenpair best = measured(hessian_, deflated(random_direction(hessian_, 1 + std::ssize(found_))));
    bool is_first = true;
    for (const double tolerance : tolerances) {
      if (!is_first && sign_ * best.value + residuals_of_doubt * best.residual < least_wanted) break;
      if (best.residual <= (is_first ? tolerances.back() : shift * tolerance) * norm_) continue;
      if (!is_first && products < vectors) break;
      Spectra::SymEigsSolver<Lanczos> solver(*this, 1, vectors);
      solver.init(best.vector.data());
      solver.compute(Spectra::SortRule::LargestAlge, is_first ? most_restarts : 2 * products / vectors,
                     tolerance);
      if (solver.info() != Spectra::CompInfo::Successful) break;
      products -= solver.num_operations();
      Eigenpair better = measured(hessian_, deflated(solver.eigenvectors().col(0)));
      // The residual has reached the error of the products themselves.
      if (!is_first && better.residual >= best.residual) break;
      best = std::move(better);
      is_first = false;
    }
    return best;
  }

  HessianOperator& hessian_;
  double norm_, sign_;
  std::vector<Eigenpair> found_;
};

bool is_finite(HessianOperator& hessian) {
  return hessian.times(random_direction(hessian, 0)).allFinite();
}

Extremes find_extremes(HessianOperator& hessian, Wanted wanted) {
  const Index directions = hessian.directions();
  wanted.least = std::min(wanted.least, directions);
  wanted.greatest = std::min(wanted.greatest, directions);
  const Index by_lanczos =
      wanted.least * usual_products_for_least + wanted.greatest * usual_products_for_greatest;
  if (directions <= std::min(by_lanczos, most_dense_directions) &&
      product(directions, hessian.size()) <= most_dense_entries) {
    return by_whole_matrix(hessian, wanted);
  }
  require_memory(
      product(2 * lanczos_vectors + wanted.least + wanted.greatest, hessian.size(), sizeof(double)),
      "Lanczos's method", "use fewer weights, or ask for fewer eigenvalues");
  const double norm = rough_norm(hessian);
  return {Lanczos(hessian, norm, -1).find(wanted.least, wanted.products),
          Lanczos(hessian, norm, 1).find(wanted.greatest, wanted.products)};
}

}  // namespace

Extremes extreme_eigenpairs(HessianOperator& hessian, const Wanted& wanted) {
  if (hessian.directions() == 0) return {};
  if (!is_finite(hessian)) throw InputError("the Hessian overflows at these weights");
  return find_extremes(hessian, wanted);
}

double sharpness(HessianOperator& hessian) {
  if (hessian.directions() == 0 || !is_finite(hessian)) return std::nan("");
  return find_extremes(hessian, {.greatest = 1, .products = 600}).greatest[0].value;
}

}  // namespace rhoflow
