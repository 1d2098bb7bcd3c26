#pragma once

#include <optional>

#include "data/source.hpp"
#include "rhoflow/config.hpp"
#include "support/formula.hpp"
#include "support/random.hpp"

namespace rhoflow {

/// "x1" … "xd"
std::vector<std::string> input_names(Index dim);

/// Every point of {−1, 1}^dim.
Matrix corners_of_cube(Index dim);

/// `count` inputs of the kind that `data.inputs` names. More rows contain fewer.
Matrix generate_inputs(const Config::Data& data, Index count, Purpose purpose);

/// Draws labelled rows, in the user's units, by the law that the keys give.
class RowGenerator {
 public:
  /// The random numbers of one set of rows.
  struct Stream {
    Index seed;
    Purpose inputs, labels;
    Index round = 0;
  };

  /// `data` gives any teacher, and must outlive this.
  RowGenerator(Config::Data keys, const Data& data) : keys_(std::move(keys)), data_(data) {}

  Sample rows(Index count, const Stream& stream);

 private:
  Vector formula_values(const Matrix& inputs);

  Config::Data keys_;
  const Data& data_;
  std::optional<Formula> formula_;  ///< Parsed when it is first needed.
};

/// Turns generated targets into those of `classes`, with one output or with one for each. A row's class is
/// the sign of its target, and −1 at 0; but with several outputs, that of a labelled mixture is its label.
void take_classes(Sample& sample, const Config::Data& keys, const std::vector<std::string>& classes,
                  Index outputs);

/// The number of fresh test rows that generated data gets.
Index fresh_test_rows(const Config& config);

/// Generated rows, labelled by the problem's teacher or, without one, as the keys say. The population has no
/// rows.
Source generate_source(const Config& config, const Data& problem);

}  // namespace rhoflow
