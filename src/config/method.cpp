#include "config/method.hpp"

#include <algorithm>

namespace rhoflow {

const std::vector<Method>& methods() {
  static const std::vector<Method> table{
      {.name = "auto", .is_automatic = true},
      {.name = "characteristics", .lands_on_kinks = true, .keeps_balance = true, .has_unbounded_steps = true},
      {.name = "dopri5", .is_general = true},
      {.name = "bosh3", .is_general = true},
      {.name = "rkc", .is_general = true},
      {.name = "implicit", .has_unbounded_steps = true, .needs_smooth_field = true},
      {.name = "exponential", .is_closed_form = true, .has_unbounded_steps = true},
      {.name = "euler", .is_general = true, .has_fixed_step = true},
      {.name = "sgd", .is_general = true, .has_fixed_step = true, .takes_batches = true},
      {.name = "adam",
       .is_general = true,
       .has_fixed_step = true,
       .takes_batches = true,
       .has_moments = true},
      {.name = "spectral", .solves_density = true},
  };
  return table;
}

const Method& method_named(std::string_view name) {
  static const Method unknown;
  const auto found = std::ranges::find(methods(), name, &Method::name);
  return found != methods().end() ? *found : unknown;
}

}  // namespace rhoflow
