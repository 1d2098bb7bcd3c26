#pragma once

#include <string>
#include <vector>

#include "config/model_kind.hpp"
#include "data/source.hpp"
#include "rhoflow/config.hpp"

namespace rhoflow {

/// Whether a file's targets are labels, as the loss or `data.classes` may say.
bool has_classes(const Config& config);

/// Every label that `data.classes` lists.
std::vector<std::string> listed_labels(const Config& config);

/// Refuses training rows that have lost a whole class with their missing values. `targets` are those that the
/// file gave.
void require_every_class(const Source& source, const Matrix& targets, const Config& config);

/// Settles the source's classes, and turns its training labels into targets.
void classify(Source& source, const Config& config, const Notes& notes);

/// Turns further rows' labels into those of `classes`. The targets are places in `labels`, unless that is
/// empty. A row of neither class is left out if `data.classes` chose them, and otherwise refused.
void classify(Sample& sample, const std::vector<std::string>& labels, const std::vector<std::string>& classes,
              const Config& config);

}  // namespace rhoflow
