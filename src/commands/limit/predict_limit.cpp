// f of a limit at new inputs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/limit/from_measure.hpp"
#include "commands/limit/limit_file.hpp"
#include "data/encoding.hpp"
#include "data/new_inputs.hpp"
#include "rhoflow/errors.hpp"
#include "store/data_layout.hpp"
#include "support/cancel.hpp"

namespace rhoflow {
namespace {

Config keys_with_frame(const OutputFile& file, const Vector& times, double time) {
  Config config = file.config();
  config.limit.is_sought = true;
  config.limit.max_seconds = config.output.max_gigabytes = HUGE_VAL;
  config.output.kernel_frames = 0;
  config.own.observables.clear();
  config.output.times.assign(times.begin(), times.end());
  config.output.times.push_back(time);
  std::erase_if(config.output.times, [](double each) { return std::isinf(each); });
  return config;
}

// A level takes runs, or the fall of its bias, from the two levels before it.
Estimate repeat_levels(Refiner& refiner, const OutputFile& file, std::vector<LimitLevel> levels) {
  try {
    for (std::size_t k = levels.size() - std::min<std::size_t>(levels.size(), 3); k < levels.size(); ++k) {
      if (!refiner.measure(levels[k])) throw GiveUp{Status::failed, "it gives no estimate"};
    }
  } catch (const GiveUp& end) {
    throw InputError(
        fmt::format("{}: its last level cannot be repeated: {}", file.path().string(), end.reason));
  }
  return refiner.estimate();
}

// A limit without a measure depends only on its keys, so its last levels are made again to be read there.
Estimate function_by_repeating(const OutputFile& file, double time, const Matrix& inputs, Data data) {
  Config config = keys_with_frame(file, file.values("/time"), time);
  config.solver.device = "cpu";
  // The limit's own points stay, since how the bias falls is judged over all of them.
  data.points = (Matrix(data.points.rows() + inputs.rows(), inputs.cols()) << data.points, inputs).finished();
  const auto method = make_limit_method(config, std::move(data));
  const double accuracy = file.values("/limit/accuracy").sum();
  Study study{config, method->data(), method->curves(), accuracy, {}, stop_in_scope()};
  const auto refiner = method->refiner(study);
  require_room_for_limit(study, method->extra());

  const Estimate estimate = repeat_levels(*refiner, file, read_limit(file).levels);
  const Index frame = std::ranges::find(study.curves.times(), time) - study.curves.times().begin();
  const auto at_inputs = [&](const Vector& curves) -> Vector {
    const Part& function = *study.curves.parts().named("function");
    return function.of(curves).row(frame).tail(inputs.rows() * study.data.encoding.outputs());
  };
  return {at_inputs(estimate.value), at_inputs(estimate.error)};
}

}  // namespace

LimitPrediction predict_limit(const OutputFile& file, const Matrix& inputs, std::optional<double> time) {
  require_function(file, "predict");
  require_same_model(file);
  const double when = time_in_limit(file, time);
  Data data = read_data(file);
  const Encoding encoding = data.encoding;
  const Matrix encoded = encode_complete(inputs, encoding);
  if (inputs.rows() == 0) return {};
  Estimate estimate = file.has("/measure") ? function_of_measure(file, when, encoded)
                                           : function_by_repeating(file, when, encoded, std::move(data));
  const std::vector<Encoding::Target> targets = all_targets(encoding);
  for (Index k = 0; k < estimate.error.size(); ++k)
    estimate.error[k] *= targets[k % encoding.outputs()].scale;
  return {encoding.decode_targets(estimate.value), estimate.error};
}

}  // namespace rhoflow
