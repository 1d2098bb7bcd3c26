#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rhoflow/data.hpp"

namespace rhoflow {

/// A problem's rows in the user's units, before they are encoded.
struct Source {
  std::optional<Sample> train, test;
  std::vector<std::string> columns;
  std::string target;
  bool is_table = false;  ///< Tables get a bias by default.
  bool is_byte_images = false;
  /// If the targets were text, they are places in this list, until they are classified.
  std::vector<std::string> labels{};
  /// Once they are: the labels that became −1 and +1, or that each became an output.
  std::vector<std::string> classes{};
  /// As in Encoding.
  bool named = true;
  std::string delimiter{}, decimal{};
  std::optional<Index> target_place{};  ///< Among the columns read from `data.file`, if it was one of them.
  std::vector<std::string> further_targets{};
  /// If `data.file` held those too: the columns that are left without the first target.
  std::vector<std::string> columns_with_targets{};
  bool labels_have_order = false;  ///< Each had a column, so the classes keep the order of `labels`.
};

inline Sample subset(const Sample& sample, const std::vector<Index>& rows) {
  const Matrix targets =
      MatrixView(sample.targets.data(), sample.size(), sample.outputs())(rows, Eigen::indexing::all);
  return {sample.inputs(rows, Eigen::indexing::all), VectorView(targets.data(), targets.size()),
          sample.rows(rows)};
}

}  // namespace rhoflow
