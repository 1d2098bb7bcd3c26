#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "record/layout.hpp"

namespace rhoflow {

/// Numbers and their 95% half-widths, laid out by Parts.
struct Estimate {
  Vector value, error;
};

/// One dataset of a limit, with a row for each of its frames.
struct Part {
  std::string name;                ///< Its bars are /limit/NAME_error.
  std::vector<std::string> paths;  ///< Where its values are stored.
  std::string description;
  std::vector<std::string> axes;
  std::vector<Index> shape;
  /// It is the largest over the runs, as for the worst particle's imbalance, and so has no bar.
  bool is_largest = false;
  /// If it is not 0, the accuracy holds for this part: the rms of a frame's bars is at most accuracy × unit.
  double unit = 0;
  Index rows = 0, columns = 0, offset = 0;

  MatrixSpan of(Vector& values) const { return {values.data() + offset, rows, columns}; }
  MatrixView of(const Vector& values) const { return {values.data() + offset, rows, columns}; }
};

/// Where each number of some datasets lies in one vector, so that statistics can treat all alike.
class Parts {
 public:
  /// Places it after the others.
  void add(Part part);
  /// Stores the part of this name under a further path.
  void add_path(std::string_view name, const std::string& path);

  const std::vector<Part>& all() const { return parts_; }
  /// Null if there is none.
  const Part* named(std::string_view name) const;
  const Part* at_path(const std::string& path) const;
  Index size() const { return size_; }

  /// The estimate must outlive the layout.
  void declare(Layout& layout, const Estimate& estimate) const;

 private:
  std::vector<Part> parts_;
  Index size_ = 0;
};

}  // namespace rhoflow
