#include "models/own/model.hpp"

#include <fmt/format.h>

#include <fstream>

#include "config/method.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "data/footprint.hpp"
#include "model/own_code.hpp"
#include "model/plain_rest.hpp"
#include "rhoflow/run.hpp"
#include "rhoflow/verify.hpp"
#include "solvers/forwarding.hpp"
#include "solvers/methods.hpp"
#include "store/stored_weights.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "table/csv_writer.hpp"

namespace rhoflow::own {
namespace {

void write_particles(const Cloud& cloud, const std::filesystem::path& path) {
  std::ofstream out(path);
  CsvWriter csv(out);
  for (Index k = 1; k <= cloud.weights.cols(); ++k) csv.text(fmt::format("w_{}", k));
  csv.text("mass").end_row();
  for (Index j = 0; j < cloud.weights.rows(); ++j) {
    for (const double number : cloud.weights.row(j)) csv.number(number);
    csv.number(cloud.mass[j]).end_row();
  }
  if (!out.flush()) throw StorageError("cannot write " + path.string());
}

class CallersModel : public Model {
 public:
  explicit CallersModel(Setup setup) : setup_(std::move(setup)) {}

  const Data& data() const override { return setup_.data(); }
  const Traits& traits() const override { return setup_.traits; }
  const StateLayout& layout() const override { return setup_.layout; }
  const Vector& start() const override { return setup_.start; }

  bool starts_as(const RunFile& file) const override {
    const Vector stored = file.slab(weights_dataset, 0);
    return stored.size() == start().size() && stored == start();
  }

  std::string outline() const override {
    return fmt::format("{} particle{} of size {} of the {} {}", setup_.count(),
                       setup_.count() == 1 ? "" : "s", setup_.size(),
                       data().has_inputs() ? "Neuron" : "MeanField",
                       quote(setup_.definition().identity.name));
  }
  std::vector<std::pair<std::string, Index>> sizes() const override {
    return {{"particles", setup_.count()}, {"size", setup_.size()}};
  }

  Vector function(const Vector& weights, const Matrix& inputs) const override {
    return setup_.function(weights, inputs);
  }

  std::unique_ptr<Stepper> make_solver(const SolverSettings& settings, const Vector& weights,
                                       const Statistics& from) const override {
    auto system = make_system(setup_, settings.training, !method_named(settings.method).has_fixed_step);
    auto stepper = make_stepper(*system, settings, weights, from);
    return std::make_unique<WithSystem<Stepper>>(std::move(system), std::move(stepper));
  }

  std::unique_ptr<HessianOperator> hessian(const Vector& weights, bool /*is_at_rest*/) const override {
    return make_hessian(setup_, weights);
  }

  std::unique_ptr<RestCriteria> rest_criteria() const override {
    return plain_rest(make_system(setup_, {}, false), layout(), setup_.flow().weight_decay);
  }

  std::unique_ptr<Observation> records(const Config& config) const override {
    // A MeanField may run to rest, since its particles need not end on the kinks of a U such as |w − w′|.
    if (traits().has_kinks && data().has_inputs() && config.until_stationary())
      refuse_kinks(config, "solver.until", "a run to rest");
    if (traits().has_kinks && config.output.sharpness)
      refuse_kinks(config, "output.sharpness", "output.sharpness");
    return make_records(setup_, config);
  }
  Cloud cloud(const Vector& weights) const override { return {setup_.particles(weights), setup_.mass}; }

  void show_frame(const Monitor& monitor, const Progress& progress, const Vector& weights) const override {
    if (!monitor.framed_arrays) return;
    monitor.framed_arrays(progress, {{weights_dataset, {setup_.count(), setup_.size()}, weights},
                                     {mass_dataset, {setup_.count()}, setup_.mass}});
  }

  Verification verify(const RunFile& file, const std::vector<std::string>& required) const override {
    return own::verify(file, setup_, *this, required);
  }

  std::optional<Matrix> kernel(std::string_view name, const Vector& weights, const Matrix& a,
                               const Matrix& b) const override {
    if (name != "K" || !data().has_inputs()) return std::nullopt;
    return setup_.kernel(weights, a, b);
  }

  std::vector<ExportFormat> export_formats() const override {
    return {{".csv", false, [&](const RunFile&, const Vector& weights, const std::filesystem::path& path) {
               write_particles(cloud(weights), path);
             }}};
  }

 private:
  [[noreturn]] void refuse_kinks(const Config& config, std::string_view key, std::string_view what) const {
    refuse(config, key,
           fmt::format(
               "{} needs a smooth J, and the gradient of the model {} jumps, as ReLU's does; no solver lands "
               "on such kinks",
               what, quote(setup_.definition().identity.name)));
  }

  Setup setup_;
};

}  // namespace

std::shared_ptr<const Definition> define(const Config& config, Data data,
                                         const std::function<Matrix(Index size)>& draw_start) {
  if (!config.own.model) {
    refuse(config, "network.kind",
           fmt::format(
               "network.kind = \"{}\" stands for a model in code, which no file holds; give it as model= in "
               "Python, or as Own::model in C++",
               config.network.kind));
  }
  Calls calls(config.own.model);
  Identity identity(calls, data, draw_start(calls.model().size()));
  return std::make_shared<const Definition>(
      Definition{std::move(data), make_flow(config), std::move(identity), std::move(calls)});
}

std::unique_ptr<Model> as_model(std::shared_ptr<const Definition> definition, const Matrix& start,
                                Index first_item) {
  return std::make_unique<CallersModel>(Setup(std::move(definition), start, first_item));
}

double bytes_of_run(const Config& config, Index count, Index size) {
  // Each solver's last pull and its partial sums, and the copies that go to Python and back.
  constexpr double states_of_calls = 12;
  return product(solvers_of(config), states_of_solver + states_of_calls, count, size, sizeof(double));
}

std::unique_ptr<Model> make_model(const Config& config, Data data) {
  Matrix start;
  auto definition = define(config, std::move(data), [&](Index size) {
    require_memory(bytes_of_run(config, config.particles.count, size), "the particles",
                   "lower particles.count");
    return start = own_start(config, config.particles.count, size);
  });
  return as_model(std::move(definition), start);
}

std::unique_ptr<Model> load_model(const RunFile& file) {
  Definition definition{file.data(), make_flow(file.config()), Identity(file), {}, file.path().string()};
  if (file.own().model) {
    require_same(file);
    definition.calls.emplace(file.own().model);
  }
  const std::vector<Index> shape = file.shape(weights_dataset);
  if (shape.size() != 3 || shape[1] < 1 || shape[2] != definition.identity.probes.cols())
    file.damaged(weights_dataset);
  const Vector start = read_weights(file, 0, {.blocks = {{weights_dataset, shape[1], shape[2]}}});
  return as_model(std::make_shared<const Definition>(std::move(definition)),
                  MatrixView(start.data(), shape[1], shape[2]));
}

}  // namespace rhoflow::own
