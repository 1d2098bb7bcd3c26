// Assembles a Problem from the keys of a run file.
#include "rhoflow/problem.hpp"

#include <fmt/format.h>

#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "data/formula_target.hpp"
#include "models/two_layer/measure/problem.hpp"
#include "models/two_layer/measure/start.hpp"
#include "support/communicator.hpp"

namespace rhoflow {
namespace {

Particles make_start(Config& config, const Data& data, const Communicator& ranks) {
  settle_outer_weights(config);
  if (config.particles.init != "teacher") return generate_start(config, data.input_dim(), ranks);
  return draw_from_teacher(config, data, ranks);
}

// A limit's bars include the truncation of the series. A run's measured error does not, so a run refuses it.
void refuse_rough_formula(const Config& config, const Data& data) {
  if (!data.formula || config.limit.is_sought) return;
  const double tail = data.formula->series().tail;
  if (tail <= 10 * config.solver.tolerance) return;
  refuse(config, "data.formula",
         fmt::format(
             "data.formula is too rough for a run on the population: its Hermite series leaves {:.2g} of it, "
             "over ten times solver.tolerance. Use a teacher, give data.samples a number, or take the limit",
             tail));
}

}  // namespace

Problem make_problem(Config& config, Inputs inputs, const Communicator& ranks) {
  if (const Index outputs = inputs.data.encoding.outputs(); outputs > 1) {
    refuse(config, "network.kind",
           fmt::format("the two-layer model has one output, and these targets need {}; run a perceptron",
                       outputs));
  }
  if (!is_default(kind_of(config))) {
    refuse(config, "network.kind",
           fmt::format("this needs two layers, and the keys ask for {}", kind_of(config).noun));
  }
  refuse_rough_formula(config, inputs.data);
  if (inputs.start) inputs.start->mass() *= config.particles.output_scale;
  Particles start = inputs.start ? std::move(*inputs.start) : make_start(config, inputs.data, ranks);
  return {std::move(inputs.data), std::move(start), make_flow(config)};
}

Problem make_problem(Config& config, const Notes& notes, const Communicator* ranks) {
  const Communicator& sharers = ranks != nullptr ? *ranks : Communicator::alone();
  return make_problem(config, make_inputs(config, notes, sharers), sharers);
}

}  // namespace rhoflow
