#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/examples.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {

int example_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Example& example : examples) {
    if (example.name == name) {
      fmt::print("{}", example.text);
      return done;
    }
    if (name.empty())
      fmt::print("{:<18}{}\n", example.name, example.text.substr(2, example.text.find('\n') - 2));
    names.emplace_back(example.name);
  }
  if (name.empty()) return done;
  throw InputError(
      fmt::format("no example is named {}; did you mean {}?", quote(name), nearest(name, names)));
}

}  // namespace rhoflow::cli
