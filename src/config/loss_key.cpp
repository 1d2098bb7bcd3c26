#include "config/loss_key.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/option.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow {

const LossFunction& loss_of(const Config& config) {
  const std::string& text = config.flow.loss;
  const std::vector<std::string_view> names = loss_names();
  // Without a variable or a bracket, it is more likely a misspelt name than a formula.
  if (std::ranges::count(names, text) == 0 && text != "r" && text.find("margin") == std::string::npos &&
      text.find_first_of("(*^+/?:") == std::string::npos) {
    refuse(config, "flow.loss",
           fmt::format("flow.loss must be {}, not {}; did you mean {}?", find_option("flow.loss").rule(),
                       quote(text), nearest(text, {names.begin(), names.end()})));
  }
  try {
    return loss_function(loss_named(text));
  } catch (const InputError& error) {
    refuse(config, "flow.loss", fmt::format("flow.loss: {}", error.what()));
  }
}

}  // namespace rhoflow
