#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "curvature/hessian_operator.hpp"
#include "model/forecast.hpp"
#include "model/observation.hpp"
#include "model/rest_criteria.hpp"
#include "model/state_layout.hpp"
#include "rhoflow/data.hpp"
#include "solvers/solver_settings.hpp"

namespace rhoflow {

class OutputFile;
class RunFile;
struct Monitor;
struct Prediction;
struct PredictOptions;
struct Progress;
struct Verification;

struct Traits {
  Scales scales;
  bool has_kinks = false;    ///< Whether the velocity jumps.
  double velocity_cost = 0;  ///< The rough number of multiplications in one evaluation of it.
};

/// A model's particles as observables see them.
struct Cloud {
  Matrix weights;  ///< A row for each.
  Vector mass;
};

/// A kind of file that `export` can write.
struct ExportFormat {
  std::string_view extension;
  bool holds_every_frame = false;
  /// `weights` are those of the time that was asked for.
  std::function<void(const RunFile&, const Vector& weights, const std::filesystem::path&)> write;
};

/// A network with its data, its start and its flow: all that the store, the driver and the commands know of
/// it. It keeps scratch space, so it serves one caller at a time, and it must outlive whatever it makes.
class Model {
 public:
  virtual ~Model() = default;

  virtual const Data& data() const = 0;
  virtual const Traits& traits() const = 0;
  virtual const StateLayout& layout() const = 0;
  const Communicator& ranks() const { return *layout().ranks; }
  /// The weights at t = 0.
  virtual const Vector& start() const = 0;
  /// Whether a run file has this start, and whatever else of the network no key gives.
  virtual bool starts_as(const RunFile& file) const = 0;

  /// The model's size: as text, such as "200 particles", and as named numbers.
  virtual std::string outline() const = 0;
  virtual std::vector<std::pair<std::string, Index>> sizes() const = 0;

  /// f at each row of `inputs`, in the flow's units: the outputs of each row in turn. It is asked
  /// only of a model whose data has inputs.
  virtual Vector function(const Vector& weights, const Matrix& inputs) const = 0;

  // Integration.

  virtual Forecast forecast() const { return {}; }
  /// Starts from `weights` at `from.time`, and counts on from `from`.
  virtual std::unique_ptr<Stepper> make_solver(const SolverSettings& settings, const Vector& weights,
                                               const Statistics& from = {}) const = 0;
  /// A number in [−1, 1] for each weight, by which the error check perturbs it. Weights that the exact flow
  /// keeps equal get the same number. By default those are the weights that start equal, up to sign.
  virtual Vector noise_pattern() const;
  /// The Hessian of J, or null if the model has none. At rest it leaves out the symmetries of J.
  virtual std::unique_ptr<HessianOperator> hessian(const Vector& /*weights*/, bool /*is_at_rest*/) const {
    return nullptr;
  }
  /// Null for a model that never runs to rest.
  virtual std::unique_ptr<RestCriteria> rest_criteria() const { return nullptr; }

  // Records, and what is made of them.

  /// records(), and the caller's observables.
  std::unique_ptr<Observation> observe(const Config& config) const;
  virtual std::unique_ptr<Observation> records(const Config& config) const = 0;
  /// By default the whole state is one particle.
  virtual Cloud cloud(const Vector& weights) const { return {weights.transpose(), Vector::Ones(1)}; }
  /// These call the Monitor's callbacks that take the model's own types.
  virtual void show_start(const Monitor& /*monitor*/, const std::string& /*method*/) const {}
  virtual void show_frame(const Monitor& /*monitor*/, const Progress& /*progress*/,
                          const Vector& /*weights*/) const {}

  /// A `required` check that would be skipped fails.
  virtual Verification verify(const RunFile& file, const std::vector<std::string>& required) const = 0;
  /// Kernel regression at `inputs` with the kernel of these weights, in the flow's units. By default it is
  /// refused.
  virtual Prediction regress(const RunFile& file, double time, const Vector& weights, const Matrix& inputs,
                             const PredictOptions& options) const;
  /// The kernel of this name between each row of `a` and each of `b`, which are in the flow's units. Nothing
  /// if the model has no such kernel.
  virtual std::optional<Matrix> kernel(std::string_view /*name*/, const Vector& /*weights*/,
                                       const Matrix& /*a*/, const Matrix& /*b*/) const {
    return std::nullopt;
  }
  /// If that kernel is a series that is cut: the same from fewer terms, whose difference shows the error.
  virtual std::optional<Matrix> coarse_kernel(std::string_view /*name*/, const Vector& /*weights*/,
                                              const Matrix& /*a*/, const Matrix& /*b*/) const {
    return std::nullopt;
  }
  virtual std::vector<ExportFormat> export_formats() const { return {}; }
};

// These look the model up in run/registry.hpp.

/// Reads or generates the data and the start, and fills in the keys whose defaults depend on them.
std::unique_ptr<Model> make_model(Config& config, const Notes& notes = {},
                                  const Communicator& ranks = Communicator::alone());

/// The model of a run, without its input files. `ranks` are those with which the file was opened.
std::unique_ptr<Model> load_model(const RunFile& file, const Communicator& ranks = Communicator::alone());

/// Throws InputError if the file's model is the caller's own, and `file.own()` has none or another; or if it
/// is built in, and `file.own()` has one.
void require_same_model(const OutputFile& file);

/// `50 rows of 5 inputs and the target "y"; dimension 5 with no bias; 200 particles`
std::string describe(const Model& model);

}  // namespace rhoflow
