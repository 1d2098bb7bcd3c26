#include "store/activation_tables.hpp"

#include <string>

#include "activation/activation.hpp"
#include "activation/known_tables.hpp"
#include "config/option.hpp"

namespace rhoflow {
namespace {

// A key whose value may be a table, and where a file holds that.
struct TabledKey {
  const char *key, *name, *dataset, *variable;
};

constexpr std::array tabled_keys{TabledKey{"flow.activation", "flow", "/activation/flow", "z"},
                                 TabledKey{"teacher.activation", "teacher", "/activation/teacher", "z"},
                                 TabledKey{"flow.loss", "loss", "/activation/loss", "r"}};

// The process keeps its tables, so this one outlives the layout.
const ActivationTable* table_of(const TabledKey& key, const std::string& text) {
  if (key.variable == std::string_view("z")) return activation_named(text, {}).table.get();
  return names_function(text) ? table_named(text, key.variable).get() : nullptr;
}

}  // namespace

void declare_activation_tables(Layout& layout, const Config& config) {
  for (const TabledKey& key : tabled_keys) {
    const Option& option = find_option(key.key);
    if (!option.applies(config)) continue;
    const auto text = std::get<std::string>(std::get<Scalar>(option.value(config).value()));
    const ActivationTable* table = table_of(key, text);
    if (table == nullptr) continue;
    const std::string pieces = std::string(key.name) + "_piece";
    layout.set_axis(pieces, std::ssize(table->rows()) / ActivationTable::width);
    layout.set_axis("piece_column", ActivationTable::width);
    layout.hold_text(std::string(key.dataset) + "_name", {}, std::string("The value of ") + key.key, {text});
    layout.refer(
        key.dataset, {pieces, "piece_column"},
        "The function as a piecewise polynomial. Each row has a, b, p and c_0 to c_15, and its value is "
        "Σ c_k (z - p)^k for a < z <= b",
        table->rows());
  }
}

void recall_functions(const OutputFile& file) {
  for (const TabledKey& key : tabled_keys) {
    if (!file.has(key.dataset)) continue;
    const std::string name = file.text(std::string(key.dataset) + "_name");
    if (!names_function(name)) continue;
    const Vector rows = file.values(key.dataset);
    if (!recall_function(name, {rows.begin(), rows.end()}, key.variable)) file.damaged(key.dataset);
  }
}

}  // namespace rhoflow
