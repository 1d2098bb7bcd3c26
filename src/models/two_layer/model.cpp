#include "models/two_layer/model.hpp"

#include <fmt/format.h>

#include <bit>

#include "activation/of_run.hpp"
#include "config/option.hpp"
#include "models/two_layer/analysis/features.hpp"
#include "models/two_layer/checks/verify.hpp"
#include "models/two_layer/commands/export.hpp"
#include "models/two_layer/commands/regress.hpp"
#include "models/two_layer/curvature/particle_hessian.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "models/two_layer/observers/observer.hpp"
#include "models/two_layer/rest.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/predict.hpp"
#include "run/of_model.hpp"
#include "solvers/two_layer/forecast.hpp"
#include "solvers/two_layer/solver.hpp"
#include "support/dense.hpp"
#include "support/parameter.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

std::optional<Kernel> kernel_named(std::string_view wanted) {
  for (const Kernel kernel : {Kernel::rkhs, Kernel::tangent, Kernel::inner, Kernel::outer}) {
    if (name(kernel) == wanted) return kernel;
  }
  return std::nullopt;
}

class TwoLayer : public Model {
 public:
  explicit TwoLayer(std::shared_ptr<const Problem> problem)
      : owner_(std::move(problem)),
        problem_(*owner_),
        layout_{.blocks = {{"/measure/inner", problem_.start.count(), problem_.dim()},
                           {"/measure/outer", problem_.start.count()}},
                .ranks = &ranks_of(problem_.start),
                .particles = problem_.start.total(),
                .first_particle = first_in_network(problem_.start)},
        traits_{.scales = problem_.scales(),
                .has_kinks = has_kinks(problem_),
                .velocity_cost = velocity_cost(problem_)} {}

  const Data& data() const override { return problem_; }
  const Traits& traits() const override { return traits_; }
  const StateLayout& layout() const override { return layout_; }
  const Vector& start() const override { return problem_.start.weights(); }

  bool starts_as(const RunFile& file) const override {
    const Particles stored = file.particles(0);
    return stored.count() == problem_.start.count() && stored.dim() == problem_.dim() &&
           stored.weights() == start() && stored.mass() == problem_.start.mass();
  }

  std::string outline() const override {
    return fmt::format("{} particle{}", layout_.particles, layout_.particles == 1 ? "" : "s");
  }
  std::vector<std::pair<std::string, Index>> sizes() const override {
    return {{"particles", layout_.particles}};
  }

  Vector function(const Vector& weights, const Matrix& inputs) const override {
    return function_of(problem_, problem_.start.with(weights), inputs);
  }

  Forecast forecast() const override { return forecast_of(problem_); }
  std::unique_ptr<Stepper> make_solver(const SolverSettings& settings, const Vector& weights,
                                       const Statistics& from) const override {
    return rhoflow::make_solver(problem_, settings, particles_at(weights), from);
  }

  // Particles that start alike, up to signs, get like noise.
  Vector noise_pattern() const override {
    const Particles& start = problem_.start;
    Particles pattern = start;
    for (Index j = 0; j < start.count(); ++j) {
      const double size = start.inner().row(j).cwiseAbs().sum() + std::abs(start.outer()[j]);
      Random random(std::bit_cast<Index>(size), Purpose::companion);
      for (double& entry : pattern.inner().row(j)) entry = 2 * random.uniform() - 1;
      pattern.outer()[j] = 2 * random.uniform() - 1;
    }
    return std::move(pattern.weights());
  }

  std::unique_ptr<HessianOperator> hessian(const Vector& weights, bool is_at_rest) const override {
    return make_particle_hessian(workspace(), particles_at(weights), is_at_rest);
  }
  std::unique_ptr<RestCriteria> rest_criteria() const override { return rest_of_particles(workspace()); }

  std::unique_ptr<Observation> records(const Config& config) const override {
    return observe_particles(workspace(), config);
  }

  Cloud cloud(const Vector& weights) const override {
    const ParticleView particles = problem_.start.with(weights);
    Cloud cloud{Matrix(particles.count, particles.dim + 1), particles.mass()};
    cloud.weights << particles.inner(), particles.outer();
    return cloud;
  }
  void show_start(const Monitor& monitor, const std::string& method) const override {
    if (monitor.started) monitor.started(problem_, method);
  }
  void show_frame(const Monitor& monitor, const Progress& progress, const Vector& weights) const override {
    if (monitor.framed) monitor.framed(progress, particles_at(weights));
  }

  Verification verify(const RunFile& file, const std::vector<std::string>& required) const override {
    return verify_particles(file, workspace(), required);
  }
  Prediction regress(const RunFile& file, double time, const Vector& weights, const Matrix& inputs,
                     const PredictOptions& options) const override {
    const Particles particles = particles_at(weights);
    Snapshot snapshot(workspace(), time, particles);
    return rhoflow::regress(file, snapshot, inputs, options);
  }
  std::optional<Matrix> kernel(std::string_view wanted, const Vector& weights, const Matrix& a,
                               const Matrix& b) const override {
    const Particles particles = particles_at(weights);
    Snapshot snapshot(workspace(), std::nan(""), particles);
    const std::optional<Kernel> kernel = kernel_named(wanted);
    return kernel ? std::optional(kernel_between(snapshot, *kernel, a, b)) : std::nullopt;
  }
  std::vector<ExportFormat> export_formats() const override { return particle_formats(problem_); }

  const Problem& problem() const { return problem_; }

 protected:
  Particles particles_at(const Vector& weights) const { return particles_of(problem_.start.with(weights)); }

 private:
  // Made on first use, since it indexes the planes of the rows, which a prediction does not need.
  Workspace& workspace() const {
    if (!workspace_) workspace_.emplace(problem_);
    return *workspace_;
  }

  std::shared_ptr<const Problem> owner_;
  const Problem& problem_;
  StateLayout layout_;
  Traits traits_;
  mutable std::optional<Workspace> workspace_;
};

// Orbits, for a reader whose inputs are in the data's own coordinates.
class StoredOrbits : public TwoLayer {
 public:
  explicit StoredOrbits(std::shared_ptr<const Problem> problem)
      : TwoLayer(std::move(problem)), orbits_(*this->problem().orbits) {}

  const Data& data() const override { return *orbits_.whole; }

  Vector function(const Vector& weights, const Matrix& inputs) const override {
    return TwoLayer::function(weights, orbits_.reduce(inputs).rows);
  }
  Prediction regress(const RunFile& file, double /*time*/, const Vector& /*weights*/,
                     const Matrix& /*inputs*/, const PredictOptions& options) const override {
    throw InputError(fmt::format("{}: {} needs single neurons; take the limit with limit.symmetry = false",
                                 file.path().string(), parameter("method", options.method)));
  }
  std::optional<Matrix> kernel(std::string_view wanted, const Vector& weights, const Matrix& a,
                               const Matrix& b) const override {
    return series_of_kernel(wanted, weights, a, b, most_terms);
  }
  std::optional<Matrix> coarse_kernel(std::string_view wanted, const Vector& weights, const Matrix& a,
                                      const Matrix& b) const override {
    return series_of_kernel(wanted, weights, a, b, most_terms / coarsening_of_series);
  }

 private:
  // More than a limit's own points get, since a reader's are often nearly parallel.
  static constexpr Index most_terms = 96;

  std::optional<Matrix> series_of_kernel(std::string_view wanted, const Vector& weights, const Matrix& a,
                                         const Matrix& b, Index terms) const {
    const std::optional<Kernel> kernel = kernel_named(wanted);
    if (!kernel) return std::nullopt;
    const Orbits::Inputs left = orbits_.reduce(a), right = orbits_.reduce(b);
    const bool is_symmetric = a.rows() == b.rows() && a == b;
    return matrix_of(
        orbit_kernels(problem(), particles_at(weights), left.rows, is_symmetric ? left.rows : right.rows,
                      dense::row_products(left.rests, right.rests), terms),
        *kernel);
  }

  const Orbits& orbits_;
};

}  // namespace

const Problem& problem_of(const Model& model) {
  return dynamic_cast<const TwoLayer&>(model).problem();
}

std::unique_ptr<Model> as_model(std::shared_ptr<const Problem> problem) {
  return std::make_unique<TwoLayer>(std::move(problem));
}

std::unique_ptr<Model> as_model(const Problem& problem) {
  return as_model(std::shared_ptr<const Problem>(&problem, [](const Problem* /*borrowed*/) {}));
}

std::unique_ptr<Model> make_two_layer(Config& config, Inputs inputs, const Communicator& ranks) {
  return as_model(std::make_shared<const Problem>(make_problem(config, std::move(inputs), ranks)));
}

std::unique_ptr<Model> load_two_layer(const RunFile& file) {
  auto problem = std::make_shared<const Problem>(file.problem());
  if (problem->orbits) return std::make_unique<StoredOrbits>(std::move(problem));
  return as_model(std::move(problem));
}

void describe_in_keys(const Problem& problem, Config& config) {
  if (config.is_population() == problem.train.has_value()) {
    throw InputError("data.samples must be inf if, and only if, the problem has no training rows");
  }
  if (config.is_population()) config.data.noise = problem.noise;
  if (config.is_population()) config.data.bias = problem.encoding.bias;
  settle_keys(config);
  describe_flow(problem.flow, config);
  describe_teacher_activation(problem.teacher_activation, config);
}

Summary run(Config config, const Problem& problem, const std::filesystem::path& output, Existing existing,
            const Monitor& monitor) {
  describe_in_keys(problem, config);
  check(config);
  return run(std::move(config), *as_model(problem), output, existing, monitor);
}

}  // namespace rhoflow
