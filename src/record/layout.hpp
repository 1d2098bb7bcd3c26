#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rhoflow/arrays.hpp"

namespace rhoflow {

using Numbers = std::span<const double>;

template <class Array>
Numbers numbers_of(const Array& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// What a file holds, without a word of HDF5. Shapes are lists of named axes, so resizing an axis resizes
/// every dataset along it.
class Layout {
 public:
  enum class Kind { real, integer, text, fixed_text };

  using Derivation = std::function<Vector(Numbers)>;

  struct Dataset {
    std::string path;
    std::vector<std::string> axes;
    std::string description;
    Kind kind = Kind::real;
    Numbers values{};  ///< Empty for what is written later.
    std::vector<std::string> texts{};
    std::size_t text_length = 0;
    std::string source{};  ///< For follow().
    Derivation derive{};
  };

  Layout() = default;
  Layout(Layout&&) = default;
  Layout& operator=(Layout&&) = default;

  void set_axis(const std::string& name, Index length) { axes_[name] = length; }
  Index axis(const std::string& name) const { return axes_.at(name); }

  /// Numbers that are written later. A one-axis dataset holds NaN until then.
  void reserve(std::string path, std::vector<std::string> axes, std::string description);
  /// Numbers that are derived afresh from each slab that is written to `source`, so they show the latest.
  /// What the ranks derive from their parts is added up.
  void follow(std::string path, std::vector<std::string> axes, std::string description, std::string source,
              Derivation derive);
  /// Numbers that are known now, and that outlive the layout.
  void refer(std::string path, std::vector<std::string> axes, std::string description, Numbers values,
             Kind kind = Kind::real);
  /// Numbers that are known now.
  void hold(std::string path, std::vector<std::string> axes, std::string description, Vector values);
  void hold_text(std::string path, std::vector<std::string> axes, std::string description,
                 std::vector<std::string> texts);
  /// Text that is rewritten in place, and so has a fixed length.
  void reserve_text(std::string path, std::string description, std::size_t length);

  /// Text for the root of the file.
  void set_attribute(const std::string& name, const std::string& text) { attributes_[name] = text; }
  /// The kind of any model but the two-layer one, as a dataset and as an attribute of the root.
  void name_model(const std::string& kind);

  const std::map<std::string, std::string>& attributes() const { return attributes_; }
  const std::vector<Dataset>& datasets() const { return datasets_; }
  std::vector<Index> shape(const Dataset& dataset) const;
  /// A close upper bound on the size of the file.
  double bytes() const;

 private:
  std::map<std::string, Index> axes_;
  std::map<std::string, std::string> attributes_;
  std::vector<Dataset> datasets_;
  std::deque<Vector> held_;
};

}  // namespace rhoflow
