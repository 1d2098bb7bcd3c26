#include "data/indicators.hpp"

#include <fmt/format.h>

#include <cmath>

#include "rhoflow/errors.hpp"
#include "table/cells.hpp"

namespace rhoflow {

void labels_from_indicators(Table& table, const std::filesystem::path& file) {
  const Index classes = table.values.cols();
  Vector places(table.values.rows());
  for (Index i = 0; i < places.size(); ++i) {
    const auto row = table.values.row(i).array();
    const bool is_missing = row.isNaN().any();
    if (!is_missing && ((row == 1).count() != 1 || (row != 0).count() != 1)) {
      throw InputError(
          fmt::format("{}: a file of classes has one column of labels, or a column for each class; this has "
                      "{} columns, but row {} is not one 1 among 0s",
                      file.string(), classes, i + 1));
    }
    Index place = 0;
    row.maxCoeff(&place);
    places[i] = is_missing ? std::nan("") : static_cast<double>(place);
  }
  for (Index k = 0; k < classes; ++k)
    table.labels.push_back(table.named ? table::label_from(table.names[k]) : fmt::to_string(k));
  table.values = places;
  table.names = {"y"};
}

}  // namespace rhoflow
