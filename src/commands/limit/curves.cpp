#include "commands/limit/curves.hpp"

#include <algorithm>
#include <cmath>

#include "commands/limit/moments.hpp"
#include "config/limit_kind.hpp"
#include "data/unseen_inputs.hpp"
#include "run/schedule.hpp"
#include "support/dense.hpp"
#include "support/limits.hpp"
#include "support/random.hpp"

namespace rhoflow {
namespace {

// The relative rounding of a long sum.
constexpr double precision = 2e-14;

// Replicates come to rest at times of their own, so the usual frames end at one that most runs rest before.
std::vector<double> times_of(const Config& config, double rate) {
  constexpr double latest = 1.001e6;
  if (seeks_gibbs_state(config)) return {HUGE_VAL};
  std::vector<double> times = frame_times(config, rate, max_frames);
  if (config.until_stationary() && config.output.times.empty())
    std::erase_if(times, [&](double time) { return std::isfinite(time) && time * rate > latest; });
  return times;
}

Matrix fresh_points_of(const Data& data, Index count) {
  constexpr Index fewest_test_rows = 32;
  if (!data.train) return {};
  if (!data.test || data.test->size() < fewest_test_rows) return unseen_inputs(data).topRows(count);
  const Index rows = data.test->size();
  return data.test->inputs(random_subset(rows, std::min(rows, count), 0, Purpose::kernel_points),
                           Eigen::indexing::all);
}

}  // namespace

Curves::Curves(const Config& config, const Data& data, const Scales& scales, const Contents& contents)
    : times_(times_of(config, scales.rate())),
      kernel_frames_(spread_evenly(config.output.kernel_frames, std::ssize(times_))),
      fresh_points_(fresh_points_of(data, contents.fresh_points)),
      target_(scales.target) {
  const Index frames = std::ssize(times_), points = data.points.rows(), outputs = data.encoding.outputs();
  const auto add = [&](const std::string& name, const std::string& description, std::vector<std::string> axes,
                       std::vector<Index> shape, double unit = 0) {
    parts_.add({name, {"/limit/" + name}, description, std::move(axes), std::move(shape), false, unit});
  };
  const auto add_function = [&](const std::string& kind, Index count) {
    std::vector<std::string> axes{"time", kind + "point", "output"};
    std::vector<Index> shape{frames, count, outputs};
    axes.resize(outputs > 1 ? 3 : 2);
    shape.resize(axes.size());
    add(kind + "function", "The output f at /limit/" + kind + "points", axes, shape, target_);
  };
  add("loss", "The loss L at infinite width", {"time"}, {frames});
  if (contents.has_objective)
    add("objective", "The objective J: the loss plus the penalty of weight decay", {"time"}, {frames},
        contents.objective_unit);
  if (data.test) add("test_loss", "The loss on the test set", {"time"}, {frames});
  add_function("", points);
  add_function("fresh_", fresh_points_.rows());
  if (!contents.has_spectra) return;
  for (const std::string kernel : {"H", "K"}) {
    add(kernel + "_eigenvalues",
        "The eigenvalues of " + kernel + " at /limit/points, descending, with no factor 1/n",
        {"kernel_frame", "point"}, {std::ssize(kernel_frames_), points});
  }
}

bool Curves::is_kernel_frame(Index frame) const {
  return std::ranges::binary_search(kernel_frames_, frame);
}

void Curves::put(Index frame, const Reading& reading, Vector& values) const {
  const auto put_row = [&](const char* name, Index row, const Vector& numbers) {
    if (const Part* part = parts_.named(name)) part->of(values).row(row) = numbers;
  };
  put_row("loss", frame, Vector::Constant(1, reading.loss));
  put_row("objective", frame, Vector::Constant(1, reading.objective));
  put_row("test_loss", frame, Vector::Constant(1, reading.test_loss));
  put_row("function", frame, reading.function);
  put_row("fresh_function", frame, reading.fresh_function);
  if (reading.tangent.size() == 0) return;
  const Index row = std::ranges::lower_bound(kernel_frames_, frame) - kernel_frames_.begin();
  put_row("H_eigenvalues", row, dense::eigenvalues(reading.rkhs));
  put_row("K_eigenvalues", row, dense::eigenvalues(reading.tangent));
}

Vector Curves::relative_sizes(const Vector& errors) const {
  Vector sizes = Vector::Zero(std::ssize(times_));
  for (const Part& part : parts_.all()) {
    if (part.unit == 0) continue;
    const Vector own = (part.of(errors) / part.unit).rowwise().norm() / std::sqrt(part.columns);
    sizes = larger_of(sizes, own);
  }
  return sizes;
}

double Curves::relative_size(const Vector& errors) const {
  return relative_sizes(errors).maxCoeff<Eigen::PropagateNaN>();
}

Vector Curves::over_neighbours(const Vector& errors) const {
  Vector raised = errors;
  for (const Part& part : parts_.all()) {
    for (Index row = 1; part.axes.front() == "time" && row < part.rows; ++row) {
      // The start has no steps. What differs there, such as the sign of an f that is 0, says nothing of
      // later.
      const Index first = std::max<Index>(row - 1, 1), end = std::min(row + 2, part.rows);
      part.of(raised).row(row) = part.of(errors).middleRows(first, end - first).colwise().maxCoeff();
    }
  }
  return raised;
}

// These are differences of terms as large as the target.
Vector Curves::rounding(const Vector& values) const {
  Vector errors = rounding_of(parts_, values);
  for (const auto& [name, power] :
       {std::pair{"loss", 2}, {"objective", 2}, {"test_loss", 2}, {"function", 1}, {"fresh_function", 1}}) {
    if (const Part* part = parts_.named(name))
      part->of(errors).array() += precision * std::pow(target_, power);
  }
  return errors;
}

Vector rounding_of(const Parts& parts, const Vector& values, double cut) {
  Vector errors(values.size());
  for (const Part& part : parts.all())
    part.of(errors).colwise() = (precision + cut) * part.of(values).cwiseAbs().rowwise().maxCoeff();
  return errors;
}

}  // namespace rhoflow
