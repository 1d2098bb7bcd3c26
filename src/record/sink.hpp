#pragma once

#include <map>
#include <string>

#include "record/layout.hpp"

namespace rhoflow {

/// Takes one frame's values of a dataset.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void put(const std::string& dataset, Numbers values) = 0;
  void put(const std::string& dataset, double value) { put(dataset, Numbers(&value, 1)); }
  /// If it is not empty, only these datasets are needed. The sink may still be given others, and may keep
  /// them, so they must never be placeholders.
  virtual std::span<const std::string> selection() const { return {}; }
  /// Whether any dataset whose path begins so is needed.
  bool wants(std::string_view prefix) const;
};

/// Keeps what it is given.
class MemorySink : public Sink {
 public:
  using Sink::put;
  void put(const std::string& dataset, Numbers values) override;

  std::map<std::string, Vector> datasets;
};

}  // namespace rhoflow
