#include "curvature/eigenpairs.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "rhoflow/errors.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// Its last entry is left out.
class Diagonal : public HessianOperator {
 public:
  explicit Diagonal(Vector entries) : entries_(std::move(entries)) {}

  Index size() const override { return entries_.size(); }
  Index directions() const override { return size() - 1; }
  void leave_out(Vector& vector) const override { vector[size() - 1] = 0; }
  Vector times(const Vector& vector) override {
    ++products;
    return entries_.cwiseProduct(vector);
  }
  Vector gradient() const override { return Vector::Zero(size()); }
  std::unique_ptr<HessianOperator> moved(const Vector& /*step*/) const override {
    return std::make_unique<Diagonal>(entries_);
  }
  Vector as_weights(const Vector& vector) const override { return vector; }
  double objective(const Vector& step) const override { return step.dot(entries_.cwiseProduct(step)) / 2; }

  Index products = 0;

 private:
  Vector entries_;
};

TEST_CASE("Lanczos repeats a repeated eigenvalue, and does not see what is left out, at any scale") {
  for (const double scale : {1e-100, 1.0, 1e100}) {
    Vector entries = Vector::LinSpaced(3000, 2, 3);
    entries.head(5) << 1, 1, 1.5, 7, 7;
    entries[2999] = 50;
    Diagonal hessian(scale * entries);
    const Extremes found = extreme_eigenpairs(hessian, {3, 2, 1000});
    for (const auto& [pair, expected] : {std::pair(found.least[0], 1.0),
                                         {found.least[1], 1.0},
                                         {found.least[2], 1.5},
                                         {found.greatest[0], 7.0},
                                         {found.greatest[1], 7.0}}) {
      CHECK(std::abs(pair.value / scale - expected) < 1e-12);
      CHECK(pair.residual / scale < 1e-8);
    }
    CHECK(hessian.products < 1000);
  }
}

TEST_CASE("Lanczos counts multiple eigenvalues that lie close to others") {
  for (Index seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed, Purpose::directions);
    Vector entries = random.normal_vector(1500);
    std::ranges::sort(entries);
    for (Index k = 1; k < 7; ++k)
      entries[k] = entries[k - 1] + (random.uniform() < 0.4 ? 0 : std::pow(1e-4, random.uniform()));
    Diagonal hessian(entries);
    std::sort(entries.begin(), entries.end() - 1);
    const Extremes found = extreme_eigenpairs(hessian, {5, 0, 3000});
    for (Index k = 0; k < 5; ++k) CHECK(std::abs(found.least[k].value - entries[k]) < 1e-9);
  }
}

TEST_CASE("Lanczos finds a faint negative eigenvalue among many zeros") {
  Vector entries = Vector::Zero(3000);
  entries.head(40) = Vector::LinSpaced(40, 0.01, 1);
  entries[40] = -1e-6;
  Diagonal hessian(entries);
  CHECK(std::abs(extreme_eigenpairs(hessian, {1, 0, 3000}).least[0].value + 1e-6) < 1e-11);
}

TEST_CASE("A multiple of the identity does not break Lanczos down") {
  for (const double value : {0.0, -2.0}) {
    Diagonal hessian(Vector::Constant(2000, value));
    const Extremes found = extreme_eigenpairs(hessian, {2, 2, 1000});
    CHECK(std::abs(found.least[1].value - value) < 1e-13);
    CHECK(std::abs(found.greatest[1].value - value) < 1e-13);
  }
}

TEST_CASE("An operator that overflows has no eigenvalues") {
  Diagonal hessian(Vector::Constant(3, HUGE_VAL));
  CHECK(std::isnan(sharpness(hessian)));
  CHECK_THROWS_AS(extreme_eigenpairs(hessian, {1, 1, 100}), InputError);
}

}  // namespace
}  // namespace rhoflow
