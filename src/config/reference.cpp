// The pages of the reference that come from the tables of keys, methods, models and conflicts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "config/conflicts.hpp"
#include "config/method.hpp"
#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "rhoflow/config.hpp"

namespace rhoflow {
namespace {

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) cell.append(letter == '|' ? 1 : 0, '\\').push_back(letter);
  return cell;
}

std::string method_table() {
  constexpr std::array<std::pair<bool Method::*, std::string_view>, 7> properties{{
      {&Method::lands_on_kinks, "lands exactly on the kinks of σ"},
      {&Method::keeps_balance, "keeps the balance law to rounding"},
      {&Method::is_closed_form, "evaluates a closed form"},
      {&Method::needs_smooth_field, "needs a field without kinks"},
      {&Method::takes_batches, "takes batches"},
      {&Method::has_moments, "scales each weight's step by running moments"},
      {&Method::solves_density, "solves for the density on a grid, and serves only `limit`"},
  }};
  std::string text = "| Method | Models | Steps | Properties |\n|---|---|---|---|\n";
  for (const Method& method : methods()) {
    if (method.is_automatic) continue;
    std::vector<std::string_view> words;
    for (const auto& [property, meaning] : properties) {
      if (method.*property) words.push_back(meaning);
    }
    text += fmt::format("| `{}` | {} | {} | {} |\n", method.name, method.is_general ? "all" : "two-layer",
                        method.has_fixed_step ? "fixed" : (method.is_closed_form ? "none" : "adaptive"),
                        fmt::join(words, "; "));
  }
  return text;
}

std::string model_table() {
  std::string text = "| `network.kind` | Its own keys |\n|---|---|\n";
  for (const ModelKind& kind : model_kinds()) {
    if (!kind.own_keys.empty())
      text += fmt::format("| `{}` | `{}` |\n", kind.name, fmt::join(kind.own_keys, "`, `"));
  }
  return text;
}

}  // namespace

std::string key_reference() {
  std::string text =
      "# Keys of the run file\n\nA run file is TOML. Every key has a default, so an empty file is a run, and "
      "`--set KEY=VALUE` overrides a key.\n`rhoflow keys` prints this page, and `rhoflow keys --conflicts` "
      "lists the keys that do not go together.\n";
  std::optional<std::string_view> section;
  for (const Option& option : options()) {
    if (option.section() != section) {
      section = option.section();
      text += fmt::format("\n## {}\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                          section->empty() ? "Top level" : fmt::format("[{}]", *section));
    }
    const std::string preset =
        option.preset ? fmt::format("`{}`", format_value(*option.preset)) : std::string(option.otherwise);
    const std::string excluded =
        option.excludes.empty() ? "" : fmt::format(" Excludes `{}`.", fmt::join(option.excludes, "`, `"));
    text += fmt::format("| `{}` | {} | {} | {}{} |\n", option.name(), preset, table_cell(option.rule()),
                        option.help, excluded);
  }
  return text;
}

std::string conflict_reference() {
  return fmt::format(
      "# What goes with what\n\n`rhoflow keys --conflicts` prints this page.\n\n"
      "## Methods\n\nThese are the values of `solver.method`, beside `auto`, which chooses among "
      "them.\n\n{}\n"
      "A method is refused where it does not apply. `auto` solves each of these problems up to a set time. "
      "A run to rest on kinks needs `characteristics`, and is refused wherever that method is.\n\n{}\n"
      "## What each model has\n\nEvery model has whatever is not listed here. A key is refused for a model "
      "that lacks what it asks for.\n\n{}\n"
      "## Keys of one model\n\nThese keys have an effect only on the models that list them.\n\n{}\n"
      "## What is refused\n\nEach pair is refused before any work starts, with this reason. The "
      "[keys](keys.md) that exclude or need others say so themselves. "
      "A few refusals depend on the data, on the growth of the activation or on MPI, and are in the "
      "guides.\n\n{}",
      method_table(), table_of_method_bounds(), capability_table(), model_table(), conflict_table());
}

}  // namespace rhoflow
