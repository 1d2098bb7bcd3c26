// A caller's model gives the same sums in blocks of any size, and no block is larger than it allows.
#include "models/own/calls.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <cmath>

#include "rhoflow/rhoflow.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

template <class Kind>
struct Counting : Kind {
  explicit Counting(Index pairs) : pairs(pairs) {}
  std::string name() const override { return "counting"; }
  Index size() const override { return 2; }
  Matrix start(const Matrix& uniforms) const override { return uniforms; }
  Index most_pairs() const override { return pairs; }
  void count(Index given) const {
    if (given > pairs) was_exceeded = true;
  }

  Index pairs;
  mutable std::atomic<bool> was_exceeded = false;
};

// φ = sin(w·x)
struct Wave : Counting<Neuron> {
  using Counting::Counting;
  void outputs(MatrixView particles, VectorView mass, MatrixView inputs, VectorSpan function) const override {
    count(particles.rows() * inputs.rows());
    function = Matrix((inputs * particles.transpose()).array().sin()) * mass;
  }
  void gradients(MatrixView particles, MatrixView inputs, VectorView weights,
                 MatrixSpan gradient) const override {
    count(particles.rows() * inputs.rows());
    gradient = Matrix((particles * inputs.transpose()).array().cos()) * weights.asDiagonal() * inputs;
  }
};

// V = −|w|²/2 and U = w·w′, whose gradient is given `slope` times too large.
struct Alignment : Counting<MeanField> {
  explicit Alignment(Index pairs, double slope = 1) : Counting(pairs), slope(slope) {}
  bool has_self_interaction() const override { return false; }
  void potential(MatrixView at, VectorSpan value, MatrixSpan gradient) const override {
    value = -at.rowwise().squaredNorm() / 2;
    gradient = -at;
  }
  void interaction(MatrixView at, MatrixView from, VectorView mass, VectorSpan value,
                   MatrixSpan gradient) const override {
    count(at.rows() * from.rows());
    const Vector mean = from.transpose() * mass;
    value = at * mean;
    gradient.rowwise() = slope * mean.transpose();
  }

  double slope;
};

Matrix gaussian(Index rows, Index seed) {
  return Random(seed, Purpose::particles).normal_vector(2 * rows).reshaped(rows, 2);
}

}  // namespace

TEST_CASE("a caller's model is called in bounded blocks, whose size changes no sum") {
  const Matrix particles = gaussian(37, 0), inputs = gaussian(53, 1);
  const MatrixView view(particles.data(), 37, 2);
  const Vector mass = Vector::LinSpaced(37, 1, 2) / 37;
  const Sample rows{inputs, inputs.col(0), {}};

  const Matrix heights = particles * inputs.transpose(), slopes = heights.array().cos();
  const Vector residual = rows.targets - Matrix(heights.array().sin()).transpose() * mass;
  const Matrix gradient = slopes * residual.asDiagonal() * inputs / 53;
  const Matrix kernel =
      (slopes.transpose() * mass.asDiagonal() * slopes).cwiseProduct(inputs * inputs.transpose());
  const Matrix others = (-(mass.asDiagonal() * particles)).rowwise() + mass.transpose() * particles;
  const double energy = mass.dot(particles.cwiseProduct(particles - others).rowwise().sum()) / 2;

  for (const Index pairs : {1, 30, 700, 100'000}) {
    CAPTURE(pairs);
    const auto wave = std::make_shared<Wave>(pairs);
    const own::Calls of_neuron(wave);
    const own::Pull pull = of_neuron.pull(view, mass, rows, {});
    CHECK(pull.loss == doctest::Approx(residual.squaredNorm() / 106).epsilon(1e-12));
    CHECK(MatrixView(pull.gradient.data(), 37, 2).isApprox(gradient, 1e-12));
    CHECK(of_neuron.kernel(view, mass, inputs, inputs, 1).isApprox(kernel, 1e-12));
    CHECK(!wave->was_exceeded);

    const auto alignment = std::make_shared<Alignment>(pairs);
    const own::Pull field = own::Calls(alignment).pull(view, mass);
    CHECK(field.loss == doctest::Approx(energy).epsilon(1e-12));
    CHECK(MatrixView(field.gradient.data(), 37, 2).isApprox(others - particles, 1e-12));
    CHECK(!alignment->was_exceeded);
  }
}

TEST_CASE("verify finds a gradient that is wrong by a thousandth") {
  for (const double slope : {1.0, 1.001}) {
    const Config config = parse_config("particles.count = 10 \n solver.until = 1", {}, "config", ".",
                                       {.model = std::make_shared<Alignment>(1000, slope)});
    const Verification found = verify(run_in_memory(config).file.value());
    CHECK(std::ranges::find(found.checks, "gradient", &Check::name)->status ==
          (slope == 1 ? Verdict::pass : Verdict::fail));
  }
}

TEST_CASE("a loss in code is its formula") {
  struct Quartic : OwnLoss {
    std::string name() const override { return "quartic"; }
    Vector values(const Vector& residuals) const override { return residuals.array().pow(4); }
  };
  Config config = parse_config("particles.count = 10 \n solver.until = 1 \n flow.loss = 'r^4'");
  const Vector of_formula = run_in_memory(config).file.value().values("/diagnostics/loss");
  config.flow.loss = loss_key(Quartic());
  CHECK(run_in_memory(config).file.value().values("/diagnostics/loss").isApprox(of_formula, 1e-9));
}

}  // namespace rhoflow
