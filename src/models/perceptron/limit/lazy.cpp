// The limit of the "ntk" parameterisation. It has one level, of no width, whose only error is rounding.
#include <cmath>

#include "commands/limit/records.hpp"
#include "config/option.hpp"
#include "models/deep/limit/family.hpp"
#include "models/perceptron/limit/lazy_flow.hpp"
#include "models/perceptron/limit/lazy_kernel_frames.hpp"
#include "models/perceptron/limit/limit.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow::deep {
namespace {

Index kernel_points(const Config& config, const Data& data) {
  return config.output.kernel_frames > 0 ? data.points.rows() : 0;
}

Vector flattened(const Matrix& matrix) {
  return matrix.reshaped<Eigen::RowMajor>();
}

class LazyRefiner : public Refiner {
 public:
  explicit LazyRefiner(const Study& study) : study_(study) {}

  Index fewest_levels() const override { return 1; }

  LimitLevel plan(const std::vector<LimitLevel>& levels) const override {
    if (levels.empty()) return {.seconds = std::nan("")};
    throw GiveUp{Status::failed,
                 "rounding allows no finer accuracy; ask for a coarser one, or lower solver.until"};
  }

  bool measure(LimitLevel& /*level*/) override {
    try {
      found_ = solve();
    } catch (const SolverFailure& failure) {
      throw GiveUp{Status::failed, failure.what()};
    }
    return true;
  }

  Estimate estimate() const override { return found_.estimate; }

  void complete(double bytes) override {
    if (kernel_points(study_.config, study_.data) > 0)
      kernel_frames_.emplace(study_, found_.shrinkage, bytes);
  }
  std::vector<std::string> remarks() const override {
    if (!kernel_frames_ || kernel_frames_->has_matrices()) return {};
    return {no_room_for_matrices};
  }

  void declare(Layout& layout) const override {
    if (kernel_frames_) kernel_frames_->declare(layout);
    layout.refer("/limit/variance", {"time", "point"},
                 "The variance of each output of f over the random starts, at /limit/points",
                 numbers_of(found_.variance));
    layout.refer("/limit/fresh_variance", {"time", "fresh_point"},
                 "The variance of each output of f over the random starts, at /limit/fresh_points",
                 numbers_of(found_.fresh_variance));
    if (found_.tangent.size() == 0) return;
    layout.set_axis("other_point", study_.data.points.rows());
    layout.refer("/limit/nngp", {"point", "other_point"},
                 "The NNGP kernel Σ at /limit/points: the covariance of f at the start",
                 numbers_of(found_.covariance));
    layout.refer("/limit/ntk", {"point", "other_point"},
                 "The neural tangent kernel K at /limit/points, at the start", numbers_of(found_.tangent));
  }

  void serialise(Archive& archive) override {
    const Curves& curves = study_.curves;
    const Index frames = std::ssize(curves.times()), points = kernel_points(study_.config, study_.data);
    exchange_sized(archive, "value", found_.estimate.value, curves.size());
    exchange_sized(archive, "error", found_.estimate.error, curves.size());
    exchange_sized(archive, "variance", found_.variance, frames * study_.data.points.rows());
    exchange_sized(archive, "fresh_variance", found_.fresh_variance, frames * curves.fresh_points().rows());
    exchange_sized(archive, "shrinkage", found_.shrinkage, frames);
    if (points == 0) return;
    exchange_sized(archive, "nngp", found_.covariance, points * points);
    exchange_sized(archive, "ntk", found_.tangent, points * points);
  }

 private:
  struct Found {
    Estimate estimate;
    Vector variance, fresh_variance, shrinkage, covariance{}, tangent{};
  };

  Found solve() const {
    const Data& data = study_.data;
    const Curves& curves = study_.curves;
    const Recursion recursion(study_.config);
    const LazyFlow flow(recursion, study_.config, data, curves.times(), [&] { study_.check_for_stop(); });
    study_.check_for_stop();
    const LazyFlow::AtPoints own = flow.at(data.points), fresh = flow.at(curves.fresh_points());
    const LazyFlow::MeanLoss loss = flow.training_loss(), test = data.test ? flow.loss_on(*data.test) : loss;

    Found found{{Vector(curves.size()), Vector(curves.size())},
                flattened(own.variance),
                flattened(fresh.variance),
                flow.shrinkage()};
    Estimate& estimate = found.estimate;
    for (Index k = 0; k < std::ssize(curves.times()); ++k) {
      curves.put(k, {loss.value[k], loss.value[k], test.value[k], own.mean.row(k), fresh.mean.row(k), {}, {}},
                 estimate.value);
      curves.put(k,
                 {loss.error[k], loss.error[k], test.error[k], own.error.row(k), fresh.error.row(k), {}, {}},
                 estimate.error);
    }
    estimate.error += curves.rounding(estimate.value);
    if (!estimate.error.allFinite()) throw SolverFailure("the closed form overflows");
    if (kernel_points(study_.config, data) == 0) return found;
    const LazyKernels kernels = recursion.among(data.points);
    found.covariance = flattened(kernels.covariance);
    found.tangent = flattened(kernels.tangent);
    return found;
  }

  const Study& study_;
  Found found_;
  std::optional<LazyKernelFrames> kernel_frames_;
};

class LazyMethod : public LimitMethod {
 public:
  LazyMethod(const Config& config, Data data) : config_(config), data_(std::move(data)) {}

  const Data& data() const override { return data_; }
  Curves curves() const override { return curves_of_limit(config_, data_); }
  Extra extra() const override {
    return {4 * std::pow(kernel_points(config_, data_), 2), "output.kernel_points"};
  }

  std::unique_ptr<Refiner> refiner(Study& study) const override {
    if (study.ranks.size() > 1) {
      refuse(config_, "network.parameterisation",
             "the closed form of \"ntk\" has no replicates to share; start it without mpirun");
    }
    // Both kernels, and the eigenvectors with their workspace; then both kernels of other inputs, twice.
    const Index rows = data_.train.value().size(), frames = std::ssize(study.curves.times());
    const Index points = std::max(data_.points.rows(), study.curves.fresh_points().rows());
    const Index others = std::max((4 + thread_count()) * points, data_.test ? 4 * data_.test->size() : 0);
    require_memory(product(rows, 5 * rows + others + 3 * frames, sizeof(double)), "the closed form",
                   "use fewer rows");
    return std::make_unique<LazyRefiner>(study);
  }

 private:
  const Config& config_;
  Data data_;
};

}  // namespace

std::unique_ptr<LimitMethod> lazy_limit_method(const Config& config, Data data) {
  return std::make_unique<LazyMethod>(config, std::move(data));
}

}  // namespace rhoflow::deep
