#include "commands/limit/records.hpp"

#include <algorithm>
#include <array>

#include "commands/limit/moments.hpp"
#include "commands/limit/refiner.hpp"
#include "config/option.hpp"
#include "model/observables.hpp"
#include "model/own_code.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using namespace std::string_view_literals;
using Dataset = Layout::Dataset;

constexpr std::array need_kernels{"/kernels/"sv,
                                  "/features/"sv,
                                  "/stationarity/"sv,
                                  "/curvature/"sv,
                                  "/field/max_potential"sv,
                                  "/representation/kernel_drift"sv,
                                  "/representation/alignment"sv,
                                  "/representation/directions"sv};
// Extremes over the particles, and counts, have no mean that converges.
constexpr std::array are_largest{"/diagnostics/growth"sv, "/diagnostics/turning"sv,
                                 "/diagnostics/imbalance"sv, "/stationarity/rank_"sv,
                                 "/representation/directions"sv};
constexpr std::array are_distances{"/features/movement"sv, "/features/kernel_movement"sv,
                                   "/representation/kernel_drift"sv};
constexpr std::array are_shares{"/classification/accuracy"sv, "/classification/test_accuracy"sv};
// The limit writes these itself.
constexpr std::array are_not_taken{"/kernels/points"sv, "/network/"sv};
constexpr std::array axes_of_particles{"particle"sv, "student"sv, "dot"sv};

bool is_among(const std::string& path, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return path.starts_with(prefix); });
}

Vector values_of(const Dataset& dataset) {
  return VectorView(dataset.values.data(), std::ssize(dataset.values));
}

bool has_particle_axis(const Dataset& dataset) {
  return dataset.path == checksum_dataset ||
         std::ranges::find_first_of(dataset.axes, axes_of_particles) != dataset.axes.end();
}

// "/kernels/K" has its bars in /limit/K_error, and "/overlaps/rms" in /limit/overlaps_rms_error.
std::string name_of(const std::string& path) {
  for (const std::string_view group : {"/kernels/"sv, "/diagnostics/"sv}) {
    if (path.starts_with(group)) return path.substr(group.size());
  }
  std::string name = path.substr(1);
  if (path.starts_with(observed_group)) return name;
  std::ranges::replace(name, '/', '_');
  return name;
}

Part part_of(const Layout& layout, const Dataset& dataset) {
  return {name_of(dataset.path), {dataset.path},        dataset.description,
          dataset.axes,          layout.shape(dataset), is_among(dataset.path, are_largest)};
}

struct Observed {
  std::vector<Family::Member> members;
  std::unique_ptr<Observation> observation;

  Observed(const Study& study, const Family& family, const Draw& draw)
      : members(family.members(study, draw)), observation(model().observe(study.config)) {}
  const Model& model() const { return *members.front().model; }
};

}  // namespace

// What depends on the size of a network, as its weights do, has no limit. Two networks show which that is.
Records::Records(Study& study, const Family& family) : study_(study) {
  constexpr Index narrowest = 16;
  // They are not run, but on the population their tolerance is also the precision of V, which has no bar.
  const double tolerance = study.data.is_population() ? least_tolerance : 1e-3;
  const Index width = std::max(narrowest, family.scaling(study.accuracy).narrowest_run());
  const Observed one(study, family, {width, tolerance}),
      other(study, family, {2 * width, tolerance, 0, Role::time_check});
  const Layout layout = layout_of(one.model(), *one.observation),
               wider = layout_of(other.model(), *other.observation);
  sample_own_code(one.model());
  const std::vector<Block>& weights = one.model().layout().blocks;

  std::vector<const Dataset*> taken;
  double matrix_bytes = 0;
  for (const Dataset& dataset : layout.datasets()) {
    const auto twin = std::ranges::find(wider.datasets(), dataset.path, &Dataset::path);
    if (twin == wider.datasets().end() || wider.shape(*twin) != layout.shape(dataset) ||
        !agree(values_of(*twin), values_of(dataset)) || has_particle_axis(dataset) ||
        is_among(dataset.path, are_not_taken) || !family.has_limit(dataset.path) ||
        std::ranges::count(weights, dataset.path, &Block::dataset) > 0) {
      continue;
    }
    taken.push_back(&dataset);
    double bytes = 2 * sizeof(double);
    for (const Index length : layout.shape(dataset)) bytes *= product(length);
    if (is_matrix(dataset)) matrix_bytes += bytes;
  }
  lacks_matrices_ = matrix_bytes > study.config.output.max_gigabytes * 1e9 / 2;
  for (const Dataset* dataset : taken) {
    if (!lacks_matrices_ || !is_matrix(*dataset)) add(layout, *dataset, study.curves.parts());
  }
}

void Records::sample_own_code(const Model& model) {
  constexpr Index most_numbers = 64;
  const bool has_law = has_own_start(study_.config);
  if (!has_law && study_.config.own.observables.empty()) return;
  const Cloud cloud = model.cloud(model.start());
  std::vector<double> numbers(cloud.weights.data(),
                              cloud.weights.data() + std::min(most_numbers, cloud.weights.size()));
  if (has_law)
    std::ranges::copy(fingerprint_of_law(study_.config, cloud.weights.cols()), std::back_inserter(numbers));
  for (const auto& [name, observable] : study_.config.own.observables) {
    const Vector values = measure(name, observable, cloud).values;
    numbers.insert(numbers.end(), values.begin(), values.begin() + std::min(most_numbers, values.size()));
    first_sizes_[observed_group + name] = values.norm() / std::sqrt(values.size());
  }
  sample_of_own_code_ = VectorView(numbers.data(), std::ssize(numbers));
}

Layout Records::layout_of(const Model& model, const Observation& observation) const {
  Layout layout;
  layout.set_axis("time", std::ssize(study_.curves.times()));
  layout.set_axis("kernel_frame", std::ssize(study_.curves.kernel_frames()));
  layout.set_axis("component", model.data().input_dim());
  if (model.data().train) layout.set_axis("row", model.data().train->size());
  observation.declare(layout);
  return layout;
}

// Orbits have other coordinates than the inputs do.
std::vector<std::string> Records::axes_of(const Layout& layout, const Dataset& dataset) const {
  std::vector<std::string> axes = dataset.axes;
  if (layout.axis("component") != study_.data.input_dim())
    std::ranges::replace(axes, "component", "orbit_component");
  return axes;
}

void Records::add(const Layout& layout, const Dataset& dataset, Parts& curves) {
  const std::vector<std::string> axes = axes_of(layout, dataset);
  const std::string first_axis = axes.empty() ? "" : axes.front();
  if (first_axis != "time" && first_axis != "kernel_frame") {
    constants_.push_back({dataset, layout.shape(dataset), values_of(dataset)});
    constants_.back().dataset.axes = axes;
    return;
  }
  Part part = part_of(layout, dataset);
  part.axes = axes;
  if (dataset.path.starts_with(observed_group)) {
    part.paths.insert(part.paths.begin(), "/limit" + dataset.path);
    if (!study_.data.has_inputs()) part.unit = std::max(1.0, first_sizes_.at(dataset.path));
  }
  if (curves.named(part.name) != nullptr) return curves.add_path(part.name, dataset.path);
  if (first_axis == "time" && !is_among(dataset.path, need_kernels)) return curves.add(std::move(part));
  Part of_kernel_frames = in_kernel_frames(layout, dataset);
  std::copy(axes.begin() + 1, axes.end(), of_kernel_frames.axes.begin() + 1);
  of_kernel_frames_.add(std::move(of_kernel_frames));
}

void Records::declare_constants(Layout& layout) const {
  for (const auto& [dataset, shape, values] : constants_) {
    for (std::size_t k = 0; k < shape.size(); ++k) layout.set_axis(dataset.axes[k], shape[k]);
    if (dataset.kind == Layout::Kind::text) {
      layout.hold_text(dataset.path, dataset.axes, dataset.description, dataset.texts);
    } else {
      layout.refer(dataset.path, dataset.axes, dataset.description, numbers_of(values), dataset.kind);
    }
    // The bars lie in another group, and readers look for the coordinate of an axis only in the groups above.
    if (dataset.axes.size() == 1 && dataset.path.ends_with("/" + dataset.axes.front()))
      layout.refer("/" + dataset.axes.front(), dataset.axes, "The same as " + dataset.path,
                   numbers_of(values));
  }
}

std::vector<std::string> Records::declare_particles(Layout& layout, const Model& pool,
                                                    const Observation& observation) const {
  Layout own = layout_of(pool, observation);
  own.set_axis("component", pool.layout().blocks.front().width);
  std::vector<std::string> recorded;
  for (const Dataset& dataset : own.datasets()) {
    if (!has_particle_axis(dataset)) continue;
    const std::vector<std::string> axes = axes_of(own, dataset);
    for (std::size_t k = 0; k < axes.size(); ++k) layout.set_axis(axes[k], own.axis(dataset.axes[k]));
    if (dataset.derive) {
      layout.follow(dataset.path, axes, dataset.description, dataset.source, dataset.derive);
    } else if (dataset.values.empty()) {
      layout.reserve(dataset.path, axes, dataset.description);
      recorded.push_back(dataset.path);
    } else if (dataset.kind == Layout::Kind::integer) {
      layout.refer(dataset.path, axes, dataset.description, dataset.values, dataset.kind);
    } else {
      layout.hold(dataset.path, axes, dataset.description, values_of(dataset));
    }
  }
  return recorded;
}

bool is_distance(const Part& part) {
  return std::ranges::any_of(part.paths,
                             [](const std::string& path) { return is_among(path, are_distances); });
}

bool is_histogram(const Part& part) {
  return part.axes.back() == "angle";
}

bool is_share(const Part& part) {
  return std::ranges::any_of(part.paths, [](const std::string& path) { return is_among(path, are_shares); });
}

Part in_kernel_frames(const Layout& layout, const Dataset& dataset) {
  Part part = part_of(layout, dataset);
  part.axes.front() = "kernel_frame";
  part.shape.front() = layout.axis("kernel_frame");
  // Every kind of limit has its spectra there.
  if (part.name == "H_eigenvalues" || part.name == "K_eigenvalues")
    part.paths.push_back("/limit/" + part.name);
  return part;
}

bool is_matrix(const Dataset& dataset) {
  return std::ranges::count(dataset.axes, "other_point") > 0;
}

void declare_kernel_frames(Layout& layout, const Study& study) {
  const Curves& curves = study.curves;
  if (study.data.has_inputs())
    layout.refer("/kernels/points", {"point", "component"}, "The same as /limit/points",
                 numbers_of(study.data.points));
  layout.hold("/kernels/time", {"kernel_frame"}, "The same as /limit/kernel_time",
              VectorView(curves.times().data(), std::ssize(curves.times()))(curves.kernel_frames()));
}

bool is_brief(const Part& part) {
  return part.unit != 0 || part.name == "loss" || part.name == "objective" || part.name == "function_train";
}

PartSink::PartSink(const Parts& parts, Vector& values, double share, Role role)
    : parts_(parts), values_(values), share_(share) {
  for (const Part& part : parts.all()) {
    if (role != Role::brief || is_brief(part))
      selection_.insert(selection_.end(), part.paths.begin(), part.paths.end());
  }
}

void PartSink::put(const std::string& dataset, Numbers numbers) {
  const Part* part = parts_.at_path(dataset);
  if (part == nullptr) return;
  if (std::ssize(numbers) != part->columns) throw std::logic_error("the values do not fit " + dataset);
  VectorSpan row(part->of(values_).row(row_).data(), part->columns);
  const VectorView given(numbers.data(), part->columns);
  if (part->is_largest) {
    row = larger_of(row, given);
  } else {
    row += share_ * given;
  }
}

Vector blank_values(const Parts& parts) {
  Vector values = Vector::Zero(parts.size());
  for (const Part& part : parts.all()) {
    if (part.is_largest) part.of(values).setConstant(-HUGE_VAL);
  }
  return values;
}

}  // namespace rhoflow
