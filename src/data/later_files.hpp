#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "rhoflow/config.hpp"
#include "rhoflow/data.hpp"
#include "table/table.hpp"

// Files whose columns are matched to the training file's: targets, test rows and new inputs.
namespace rhoflow {

/// What the keys themselves say about reading a file.
TableOptions table_options(const Config::Data& data);

Precedent precedent_of(const Config::Data& data, const Encoding& encoding);

/// The place of the one column of this name. Throws InputError.
Index find_column(const std::vector<std::string>& names, const std::string& name, const std::string& source);

/// Where each input is among columns of these names: by name if both sides have names, and otherwise by
/// position. `source` is what messages call the columns' owner.
std::vector<Index> input_columns(const std::vector<std::string>& names, const Precedent& precedent,
                                 const std::string& source);

/// The run's inputs among a table's columns, in the run's order.
Matrix inputs_of(Table table, const Precedent& precedent, const std::filesystem::path& file);

/// The keys for a file of new inputs: those of `trained` if it is the training file, and otherwise only
/// data.missing, since a skipped line or a header that the file lacks would cost it a row. Then `overrides`.
Config::Data keys_for_inputs(const Config::Data& trained, const std::filesystem::path& file,
                             const std::vector<std::string>& overrides = {});

/// New inputs in the user's units, with NaN for any value that `options` let be missing.
Matrix read_inputs(const std::filesystem::path& file, TableOptions options, const Precedent& precedent,
                   const Notes& notes);

/// The rows of `output.points_file`, in the user's units.
Matrix read_points(const Config& config, const Encoding& encoding, const Notes& notes);

}  // namespace rhoflow
