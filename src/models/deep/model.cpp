#include "models/deep/model.hpp"

#include <algorithm>
#include <bit>

#include "config/option.hpp"
#include "data/footprint.hpp"
#include "model/own_code.hpp"
#include "models/deep/backprop.hpp"
#include "models/deep/checks.hpp"
#include "models/deep/hessian.hpp"
#include "models/deep/kernels.hpp"
#include "models/deep/observation.hpp"
#include "models/deep/system.hpp"
#include "models/deep/weight_file.hpp"
#include "rhoflow/run.hpp"
#include "store/stored_weights.hpp"
#include "support/limits.hpp"

namespace rhoflow::deep {
namespace {

std::vector<StoredArray> stored_arrays(const Setup& setup, const Vector& weights) {
  Layout layout;
  layout.set_axis("component", setup.data.input_dim());
  setup.network->declare(layout, "time");
  std::vector<StoredArray> arrays;
  Index offset = 0;
  for (const Block& block : setup.layout.blocks) {
    StoredArray& array =
        arrays.emplace_back(StoredArray{block.dataset, {}, weights.segment(offset, block.size())});
    const auto& axes = std::ranges::find(layout.datasets(), block.dataset, &Layout::Dataset::path)->axes;
    for (std::size_t k = 1; k < axes.size(); ++k) array.shape.push_back(layout.axis(axes[k]));
    offset += block.size();
  }
  return arrays;
}

class DeepModel : public Model {
 public:
  DeepModel(Data data, std::unique_ptr<const Network> network, Vector start, const Flow& flow,
            const Communicator& ranks, std::optional<Index> noise_seed = {})
      : data_(std::move(data)),
        setup_(data_, std::move(network), std::move(start), flow, ranks),
        backprop_(*setup_.network, flow.loss, ranks) {
    setup_.noise_seed = noise_seed;
  }

  // Version 0.2.0 stored no scales, and scaled no step.
  void keep_adam_scales_of(const RunFile& file) {
    const Index arrays = setup_.adam_scales.size();
    const Vector stored =
        file.has(adam_scales_dataset) ? file.values(adam_scales_dataset) : Vector(Vector::Ones(arrays));
    if (stored.size() != arrays || !stored.allFinite() || stored.minCoeff() <= 0)
      file.damaged(adam_scales_dataset);
    setup_.adam_scales = stored;
  }

  const Data& data() const override { return data_; }
  const Traits& traits() const override { return setup_.traits; }
  const StateLayout& layout() const override { return setup_.layout; }
  const Vector& start() const override { return setup_.start; }
  bool starts_as(const RunFile& file) const override { return read_weights(file, 0, layout()) == start(); }
  std::string outline() const override { return setup_.network->outline(); }
  std::vector<std::pair<std::string, Index>> sizes() const override { return setup_.network->sizes(); }

  Vector function(const Vector& weights, const Matrix& inputs) const override {
    return backprop_.function({Engine::in_use(), weights}, inputs);
  }

  Forecast forecast() const override {
    const Scales& scales = traits().scales;
    return {.has_single_precision = fits_single_precision({scales.input, scales.target, setup_.first_kernel}),
            .fastest_rate = 2 * scales.rate()};
  }
  std::unique_ptr<Stepper> make_solver(const SolverSettings& settings, const Vector& weights,
                                       const Statistics& from) const override {
    return deep::make_solver(setup_, settings, weights, from);
  }

  std::unique_ptr<HessianOperator> hessian(const Vector& weights, bool is_at_rest) const override {
    return hessian_at(setup_, weights, is_at_rest);
  }
  std::unique_ptr<RestCriteria> rest_criteria() const override { return deep::rest_criteria(setup_); }

  std::unique_ptr<Observation> records(const Config& config) const override {
    return deep::observe(setup_, config);
  }

  Cloud cloud(const Vector& weights) const override {
    const Shape::Places places = setup_.shape().particle_places();
    return {places.unaryExpr([&](Index place) { return weights[place]; }),
            Vector::Constant(places.rows(), 1 / product(places.rows()))};
  }
  void show_frame(const Monitor& monitor, const Progress& progress, const Vector& weights) const override {
    if (monitor.framed_arrays) monitor.framed_arrays(progress, stored_arrays(setup_, weights));
  }
  Verification verify(const RunFile& file, const std::vector<std::string>& required) const override {
    return deep::verify(file, setup_, required);
  }

  std::optional<Matrix> kernel(std::string_view name, const Vector& weights, const Matrix& a,
                               const Matrix& b) const override {
    return named_kernel(*setup_.network, name, weights, a, b);
  }
  std::vector<ExportFormat> export_formats() const override {
    return {{".csv", false, [&](const RunFile&, const Vector& weights, const std::filesystem::path& path) {
               write_weight_file(setup_.shape(), weights, path);
             }}};
  }

 private:
  Data data_;
  Setup setup_;
  mutable Backprop backprop_;
};

void require_room(const Config& config, const Shape& shape, const Communicator& ranks) {
  const double states = states_of_solver * solvers_of(config) + 3 * product(Backprop::extra_gradients(shape));
  const Index points = config.output.kernel_points;
  const double of_records = product(points, points, 3 * (shape.kernel_parts + shape.feature_layers));
  const double of_tapes = product(shape.numbers_per_row, 2 * points + 256);
  require_memory((product(states, shape.size()) + of_records + of_tapes) * sizeof(double), "the network",
                 "make it smaller, or lower output.kernel_points", ranks.neighbours());
}

}  // namespace

std::unique_ptr<Model> make_model(Architecture architecture, Config& config, Data data,
                                  const Communicator& ranks) {
  std::unique_ptr<Network> network = architecture(config, data);
  require_room(config, network->shape(), ranks);
  Vector start =
      config.network.file.empty() ? network->draw_start(config.seed) : read_weight_file(config, *network);
  if (has_own_start(config)) {
    const Shape::Places places = network->shape().particle_places();
    network->shape().place_particles(own_start(config, places.rows(), places.cols()), start);
  }
  auto model = std::make_unique<DeepModel>(std::move(data), std::move(network), std::move(start),
                                           make_flow(config), ranks);
  // The first and the last frame must have their weights.
  if (model->layout().is_thinned)
    config.output.kernel_frames = std::max<Index>(config.output.kernel_frames, 2);
  return model;
}

std::unique_ptr<Model> as_model(const Config& config, Data data, std::unique_ptr<const Network> network,
                                Vector start, Index noise_seed) {
  return std::make_unique<DeepModel>(std::move(data), std::move(network), std::move(start), make_flow(config),
                                     Communicator::alone(), noise_seed);
}

std::unique_ptr<Model> load_model(Architecture architecture, const RunFile& file, const Communicator& ranks) {
  Config config = file.config();
  Data data = file.data();
  std::unique_ptr<Network> network = architecture(config, data);
  Vector start = read_weights(file, 0, layout_of(network->shape(), ranks));
  auto model = std::make_unique<DeepModel>(std::move(data), std::move(network), std::move(start),
                                           make_flow(config), ranks);
  model->keep_adam_scales_of(file);
  return model;
}

}  // namespace rhoflow::deep
