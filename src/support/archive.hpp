#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <utility>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

/// Named numbers on their way to or from a checkpoint. An object lists its state once, in a function that
/// serves both directions, so that nothing saved can fail to be restored.
class Archive {
 public:
  using Entries = std::map<std::string, Vector>;

  /// For saving.
  Archive() = default;
  /// For restoring. Asking for an entry that is not there throws std::out_of_range.
  explicit Archive(Entries entries) : entries_(std::move(entries)), restoring_(true) {}

  bool restoring() const { return restoring_; }
  const Entries& entries() const { return entries_; }

  void operator()(const std::string& name, Vector& values) {
    if (restoring_) {
      values = entries_.at(name);
    } else {
      entries_[name] = values;
    }
  }

  /// For a solver's numbers of each particle, laid out as the weights are. Ranks hold different parts of
  /// them.
  void of_particles(const std::string& name, Vector& values) { (*this)(particle_prefix + name, values); }
  static bool is_of_particles(const std::string& entry) { return entry.starts_with(particle_prefix); }

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void operator()(const std::string& name, Number& number) {
    Vector one = Vector::Constant(1, static_cast<double>(number));
    (*this)(name, one);
    if (one.size() != 1) throw std::out_of_range(name);
    number = static_cast<Number>(one[0]);
  }

 private:
  static constexpr const char* particle_prefix = "particles/";

  Entries entries_;
  bool restoring_ = false;
};

}  // namespace rhoflow
