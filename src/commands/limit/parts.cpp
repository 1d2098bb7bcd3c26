#include "commands/limit/parts.hpp"

#include <algorithm>
#include <numeric>

namespace rhoflow {

void Parts::add(Part part) {
  part.rows = part.shape.front();
  part.columns = std::accumulate(part.shape.begin() + 1, part.shape.end(), Index{1}, std::multiplies());
  if (part.rows * part.columns == 0) return;
  part.offset = size_;
  size_ += part.rows * part.columns;
  parts_.push_back(std::move(part));
}

void Parts::add_path(std::string_view name, const std::string& path) {
  std::ranges::find(parts_, name, &Part::name)->paths.push_back(path);
}

const Part* Parts::named(std::string_view name) const {
  const auto found = std::ranges::find(parts_, name, &Part::name);
  return found == parts_.end() ? nullptr : &*found;
}

const Part* Parts::at_path(const std::string& path) const {
  const auto found = std::ranges::find_if(
      parts_, [&](const Part& part) { return std::ranges::count(part.paths, path) > 0; });
  return found == parts_.end() ? nullptr : &*found;
}

void Parts::declare(Layout& layout, const Estimate& estimate) const {
  for (const Part& part : parts_) {
    for (std::size_t k = 0; k < part.axes.size(); ++k) layout.set_axis(part.axes[k], part.shape[k]);
    for (const std::string& path : part.paths)
      layout.refer(path, part.axes, part.description, numbers_of(part.of(estimate.value)));
    if (part.is_largest) continue;
    layout.refer("/limit/" + part.name + "_error", part.axes,
                 "The half-width of the 95% interval of " + part.paths.front(),
                 numbers_of(part.of(estimate.error)));
  }
}

}  // namespace rhoflow
