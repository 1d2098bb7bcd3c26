// What is computed from a limit's stored measure, with its bars.
#include "commands/limit/from_measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/limit/moments.hpp"
#include "commands/limit/refiner.hpp"
#include "data/new_inputs.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/limit.hpp"
#include "run/any_time.hpp"
#include "store/data_layout.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/parameter.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

std::optional<LimitKernel> stored_kernel(const OutputFile& file, const std::string& name, double time) {
  if (!file.has("/kernels/" + name) || !file.has("/limit/" + name + "_error")) return std::nullopt;
  const Vector times = file.values("/kernels/time");
  const Index slot = std::ranges::find(times, time) - times.begin();
  const std::vector<Index> shape = file.shape("/kernels/" + name);
  if (slot == times.size() || shape.size() != 3 || shape[1] != shape[2]) return std::nullopt;
  const auto matrix = [&](const std::string& dataset) -> Matrix {
    const Vector values = file.slab(dataset, slot);
    if (values.size() != shape[1] * shape[2]) file.damaged(dataset);
    return MatrixView(values.data(), shape[1], shape[2]);
  };
  return LimitKernel{matrix("/kernels/" + name), matrix("/limit/" + name + "_error")};
}

}  // namespace

Estimate over_replicates(const OutputFile& limit, double time, const Functional& functional) {
  std::optional<Moments> moments;
  for_each_replicate(limit, time, [&](const Model& model, const Vector& weights) {
    const Vector values = functional(model, weights);
    if (!moments) moments.emplace(values.size());
    moments->add(values);
  });
  return {moments.value().mean(), moments.value().half_width()};
}

double time_in_limit(const OutputFile& limit, std::optional<double> time) {
  const double end = read_limit(limit).time;
  if (time && !(*time >= 0 && *time <= end)) {
    throw InputError(fmt::format("{}: {} must lie between 0 and {:g}, where the limit ends, not {:g}",
                                 limit.path().string(), parameter("time"), end, *time));
  }
  refuse_time_before_rest(limit, time);
  return time.value_or(end);
}

// The bias was measured at the limit's own points. At a longer input it may be as much greater as f is.
Estimate function_of_measure(const OutputFile& limit, double time, const Matrix& inputs) {
  Estimate estimate = over_replicates(limit, time, [&](const Model& model, const Vector& weights) {
    return model.function(weights, inputs);
  });
  const Vector times = limit.values("/time"), biases = limit.values("/limit/function_bias");
  if (biases.size() != times.size()) limit.damaged("/limit/function_bias");
  const Index after = std::ranges::lower_bound(times, time) - times.begin();
  const double bias = std::max(biases[after], biases[times[after] == time ? after : after - 1]);
  const Matrix points = limit.matrix("/limit/points");
  const double typical = points.norm() / std::sqrt(points.rows());
  estimate.error += bias * (inputs.rowwise().norm() / (typical > 0 ? typical : 1)).cwiseMax(1);
  return estimate;
}

LimitKernel limit_kernel(const OutputFile& file, const std::string& name, const KernelOptions& options) {
  require_function(file, "a kernel");
  const double time = time_in_limit(file, options.time);
  if (!options.points && !options.other) {
    if (auto stored = stored_kernel(file, name, time)) return std::move(*stored);
  }
  const Data data = RunFile::with_measure(file).data();
  const Matrix points = options.points ? encode_complete(*options.points, data.encoding) : data.points;
  const Matrix other = options.other ? encode_complete(*options.other, data.encoding) : points;
  // The statistics hold several copies.
  require_memory(product(16, points.rows(), other.rows(), sizeof(double)),
                 fmt::format("a kernel of {} × {}", points.rows(), other.rows()), "ask for it in parts");
  Moments truncation(points.rows() * other.rows());
  const auto [values, scatter] =
      over_replicates(file, time, [&](const Model& model, const Vector& weights) -> Vector {
        const std::optional<Matrix> kernel = model.kernel(name, weights, points, other);
        if (!kernel)
          throw InputError(
              fmt::format("{}: its model has no kernel named {}", file.path().string(), quote(name)));
        const Matrix change = *kernel - model.coarse_kernel(name, weights, points, other).value_or(*kernel);
        truncation.add(VectorView(change.data(), change.size()));
        return VectorView(kernel->data(), kernel->size());
      });
  const double typical = values.size() > 0 ? values.stableNorm() / std::sqrt(values.size()) : 0;
  const Vector errors = scatter + stepping_margin * truncation.mean().cwiseAbs() +
                        file.values("/limit/kernel_bias").sum() * values.cwiseAbs().cwiseMax(typical);
  return {MatrixView(values.data(), points.rows(), other.rows()),
          MatrixView(errors.data(), points.rows(), other.rows())};
}

}  // namespace rhoflow
