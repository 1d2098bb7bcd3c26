// Logarithmic repulsion and quadratic attraction in the plane. The particles end uniform on the unit disc.
#include <cmath>
#include <iostream>
#include <rhoflow/rhoflow.hpp>

using namespace rhoflow;

struct Disc : MeanField {
  std::string name() const override { return "disc"; }
  Index size() const override { return 2; }
  Matrix start(const Matrix& uniforms) const override { return 4 * uniforms.array() - 2; }
  bool has_self_interaction() const override { return false; }

  void potential(MatrixView /*at*/, VectorSpan /*value*/, MatrixSpan /*gradient*/) const override {}  // V = 0

  // U = log |w − w′| − |w − w′|²/2
  void interaction(MatrixView at, MatrixView from, VectorView mass, VectorSpan value,
                   MatrixSpan gradient) const override {
    for (Index j = 0; j < at.rows(); ++j) {
      for (Index k = 0; k < from.rows(); ++k) {
        const Eigen::RowVector2d gap = at.row(j) - from.row(k);
        const double square = gap.squaredNorm();
        value[j] += mass[k] * (std::log(square) - square) / 2;
        gradient.row(j) += mass[k] * (1 / square - 1) * gap;
      }
    }
  }
};

int main() {
  Own own{.model = std::make_shared<Disc>()};
  own.observables["variance"] = [](MatrixView w, VectorView mass) {
    return mass.dot((w.rowwise() - mass.transpose() * w).rowwise().squaredNorm());
  };
  Config config = parse_config("particles.count = 100 \n solver.until = 1 \n output.frames = 12");
  config.own = own;

  run(config, "disc.h5", Existing::replace);
  resume("disc.h5", {.until = 6, .max_seconds = {}, .own = own});
  const RunFile file(OutputFile("disc.h5").with(own));
  std::cout << "100 particles: " << file.values("/observed/variance").tail(1) << "\n";

  config.solver.until = 6;
  const LimitSummary summary = limit(config, 0.02, "disc-limit.h5", Existing::replace);
  const OutputFile found("disc-limit.h5");
  const double value = found.values("/limit/observed/variance").tail(1)[0];
  const double error = found.values("/limit/observed/variance_error").tail(1)[0];
  std::cout << "the limit: " << value << " ± " << error << ", and exactly 0.5\n";
  return verify(file).passed() && is_complete(summary.status) && std::abs(value - 0.5) <= error ? 0 : 1;
}
