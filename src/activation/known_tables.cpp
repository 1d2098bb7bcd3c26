#include "activation/known_tables.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "rhoflow/errors.hpp"
#include "support/checksum.hpp"
#include "support/formula.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

constexpr std::string_view function_prefix = "function:";

class TableCache {
 public:
  std::shared_ptr<const ActivationTable> find(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = tables_.find(name);
    return found != tables_.end() ? found->second : nullptr;
  }

  // The first table of a name is kept, so that equal activations share one.
  std::shared_ptr<const ActivationTable> keep(const std::string& name, std::vector<double> rows) {
    auto table = std::make_shared<const ActivationTable>(name, std::move(rows));
    const std::lock_guard lock(mutex_);
    return tables_.try_emplace(name, std::move(table)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const ActivationTable>, std::less<>> tables_;
};

TableCache& cache_for(std::string_view variable) {
  static TableCache activations, losses;
  return variable == "z" ? activations : losses;
}

std::string suffix_of(const std::vector<double>& rows) {
  return fmt::format(":{:08x}", static_cast<std::uint32_t>(checksum(rows)));
}

std::vector<double> tabulate_as(std::string_view subject, std::string_view variable, const Sampler& sampler) {
  try {
    return tabulate(sampler);
  } catch (const InputError& error) {
    std::string words = error.what();
    if (const auto place = words.find(" z = "); place != std::string::npos)
      words.replace(place + 1, 1, variable);
    throw InputError(
        fmt::format("the {} {} {}", variable == "z" ? "activation" : "loss", quote(subject), words));
  }
}

}  // namespace

bool names_function(std::string_view name) {
  return name.starts_with(function_prefix);
}

std::shared_ptr<const ActivationTable> table_named(std::string_view name, const std::string& variable) {
  if (auto known = cache_for(variable).find(name)) return known;
  if (names_function(name)) {
    throw InputError(fmt::format(
        "{} stands for a function in code; give the function again, or resume the output that has its table",
        quote(name)));
  }
  const Formula formula(std::string(name), {variable});
  if (formula.used_variables().empty())
    throw InputError(fmt::format("the formula {} has no {} in it", quote(name), variable));
  return cache_for(variable).keep(std::string(name), tabulate_as(name, variable, [&](const Vector& heights) {
                                    return formula.values(MatrixView(heights.data(), heights.size(), 1));
                                  }));
}

std::string name_function(std::string_view label, const Sampler& sampler, const std::string& variable) {
  std::vector<double> rows = tabulate_as(label, variable, sampler);
  const std::string name = fmt::format("{}{}{}", function_prefix, label, suffix_of(rows));
  return cache_for(variable).keep(name, std::move(rows))->name();
}

bool recall_function(const std::string& name, std::vector<double> rows, const std::string& variable) {
  if (rows.empty() || rows.size() % ActivationTable::width != 0 || !name.ends_with(suffix_of(rows)))
    return false;
  cache_for(variable).keep(name, std::move(rows));
  return true;
}

}  // namespace rhoflow
