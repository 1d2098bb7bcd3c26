#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/examples.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"

namespace rhoflow::cli {

int example_command(const std::string& name) {
  if (name.empty()) {
    for (const Example& example : examples)
      fmt::print("{:<18}{}\n", example.name, example.text.substr(2, example.text.find('\n') - 2));
    return done;
  }
  std::vector<std::string> names;
  for (const auto* files : {&examples, &example_tables}) {
    for (const Example& file : *files) {
      if (file.name == name) {
        fmt::print("{}", file.text);
        return done;
      }
      names.emplace_back(file.name);
    }
  }
  throw InputError(
      fmt::format("no example is named {}; did you mean {}?", quote(name), nearest(name, names)));
}

}  // namespace rhoflow::cli
