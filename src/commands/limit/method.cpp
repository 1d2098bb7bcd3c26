#include "commands/limit/method.hpp"

#include "run/registry.hpp"

namespace rhoflow {
namespace {

// A limit never runs the start of its keys, so that may as well be small.
constexpr Index unused_width = 4;

}  // namespace

std::unique_ptr<LimitMethod> make_limit_method(Config& config, const Notes& notes) {
  config.particles.count = unused_width;
  if (const auto prepare = maker_of(config).prepare_limit) prepare(config);
  return make_limit_method(config, inputs_and_kind(config, notes, Communicator::alone()).data);
}

std::unique_ptr<LimitMethod> make_limit_method(Config& config, Data data) {
  config.particles.count = unused_width;
  name_kind(config);
  return maker_of(config).limit_method(config, std::move(data));
}

}  // namespace rhoflow
