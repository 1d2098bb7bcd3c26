#pragma once

#include <filesystem>
#include <vector>

#include "rhoflow/sweep.hpp"

namespace rhoflow {

/// Whether the file is absent, or is the table of some sweep, and so may be replaced unasked.
bool is_replaceable_table(const std::filesystem::path& table);

/// Whether the table is there, and has `member`'s file as that of a complete run.
bool lists_as_complete(const std::filesystem::path& table, const SweepMember& member);

/// The table as CSV. `has_run[k]` says whether member k's file holds that member, and so has its numbers.
std::string table_text(const std::vector<SweepAxis>& axes, const SweepSummary& summary,
                       const std::vector<char>& has_run, bool has_limits);

/// Replaces the table in one step. The caller holds its WriterLock.
void write_table(const std::filesystem::path& table, const std::string& text);

}  // namespace rhoflow
