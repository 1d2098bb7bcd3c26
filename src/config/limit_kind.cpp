#include "config/limit_kind.hpp"

#include "activation/activation.hpp"
#include "config/method.hpp"
#include "config/option.hpp"
#include "rhoflow/flow.hpp"

namespace rhoflow {

bool is_parameterised(const Config& config, std::string_view name) {
  return config.network.parameterisation == name && find_option("network.parameterisation").applies(config);
}

bool seeks_lazy_limit(const Config& config) {
  return config.limit.is_sought && is_parameterised(config, "ntk");
}

// Batches mix the kernel's eigenvectors. Weight decay keeps them only if it scales f and the kernel as
// wholes, and does not overshoot 0, as momentum can.
bool has_lazy_closed_form(const Config& config) {
  if (!seeks_lazy_limit(config) || method_named(config.solver.method).takes_batches ||
      !config.own.observables.empty()) {
    return false;
  }
  const Flow flow = make_flow(config);
  if (config.until_stationary()) return flow.weight_decay == 0 && !config.has_fixed_step();
  return flow.weight_decay == 0 || (flow.activation.is_homogeneous() && config.network.bias == 0 &&
                                    flow.trains_both() && flow.common_decay() && config.solver.momentum == 0);
}

bool seeks_gibbs_state(const Config& config) {
  return config.limit.is_sought && config.until_stationary() && config.flow.temperature > 0;
}

Config for_likeliest_command(const Config& config) {
  Config of_limit = config;
  of_limit.limit.is_sought = true;
  // Only a limit takes a lazy network to rest, or one at a temperature.
  return config.until_stationary() && (has_lazy_closed_form(of_limit) || seeks_gibbs_state(of_limit))
             ? of_limit
             : config;
}

}  // namespace rhoflow
