#pragma once

#include <string_view>
#include <vector>

namespace rhoflow {

/// What the rest of rhoflow may know of a method. Only the tables that make solvers go by its name.
struct Method {
  std::string_view name;
  bool is_automatic = false;
  bool is_general = false;  ///< It needs only the velocity, and so serves every model.
  bool has_fixed_step = false;
  bool takes_batches = false;
  /// It scales each weight's step by running moments, and by default has no batches.
  bool has_moments = false;
  bool lands_on_kinks = false;
  bool keeps_balance = false;  ///< To rounding.
  bool is_closed_form = false;
  bool has_unbounded_steps = false;  ///< The cost of a step does not grow with its length.
  bool needs_smooth_field = false;
  bool solves_density = false;  ///< It has no particles, and serves only `limit`.
};

const std::vector<Method>& methods();

/// A name that is not in the table, as from a later version's file, has no properties.
const Method& method_named(std::string_view name);

}  // namespace rhoflow
