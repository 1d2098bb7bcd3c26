#include "record/sink.hpp"

#include <algorithm>

namespace rhoflow {

bool Sink::wants(std::string_view prefix) const {
  return selection().empty() ||
         std::ranges::any_of(selection(), [&](const std::string& path) { return path.starts_with(prefix); });
}

void MemorySink::put(const std::string& dataset, Numbers values) {
  datasets[dataset] = VectorView(values.data(), std::ssize(values));
}

}  // namespace rhoflow
