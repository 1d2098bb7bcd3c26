// Reading datasets, with every way that a file can be wrong turned into one clear message.
#include <fmt/format.h>

#include <algorithm>

#include "config/model_kind.hpp"
#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "store/activation_tables.hpp"
#include "store/datasets.hpp"
#include "support/formula.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

template <class Read>
auto unless_damaged(const OutputFile& file, const std::string& dataset, const Read& read) {
  try {
    return read();
  } catch (const Datasets::Unreadable&) {
    file.damaged(dataset);
  }
}

// Rewrites the formulas in a run file of version 0.2.0, so that they keep their meaning.
std::string with_bracketed_chains(std::string text) {
  for (const std::string_view key : {"\nactivation = \"", "\nformula = \""}) {
    for (auto at = text.find(key); at != std::string::npos; at = text.find(key, at)) {
      at += key.size();
      const std::size_t length = text.find('"', at) - at;
      text.replace(at, length, bracket_chains(text.substr(at, length)));
    }
  }
  return text;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : OutputFile(open_datasets(path), path) {}

OutputFile::OutputFile(std::shared_ptr<Datasets> datasets, fs::path name)
    : path_(std::move(name)), datasets_(std::move(datasets)) {}

OutputFile OutputFile::with(Own own) const {
  OutputFile same = *this;
  same.own_ = std::move(own);
  return same;
}

void OutputFile::damaged(const std::string& dataset) const {
  throw InputError(fmt::format("{}: {} is missing or damaged", path_.string(), dataset));
}

bool OutputFile::has(const std::string& dataset) const {
  return datasets_->has(dataset);
}

std::vector<std::string> OutputFile::members(const std::string& group) const {
  return unless_damaged(*this, group, [&] { return datasets_->members(group); });
}

std::vector<Index> OutputFile::shape(const std::string& dataset) const {
  return unless_damaged(*this, dataset, [&] { return datasets_->shape(dataset); });
}

Vector OutputFile::read(const std::string& dataset,
                        const std::vector<std::pair<Index, Index>>& firsts_and_counts) const {
  Datasets::Box box{.firsts = {}, .counts = shape(dataset)};
  box.firsts.resize(box.counts.size());
  for (std::size_t axis = 0; axis < firsts_and_counts.size(); ++axis) {
    const auto [first, length] = firsts_and_counts[axis];
    if (axis >= box.counts.size() || first < 0 || length < 0 || first > box.counts[axis] - length)
      damaged(dataset);
    box.firsts[axis] = first;
    box.counts[axis] = length;
  }
  double count = 1;
  for (const Index length : box.counts) count *= static_cast<double>(static_cast<std::size_t>(length));
  if (count > 1e7)
    require_memory(count * sizeof(double), path_.string() + ": " + dataset, "read it in parts");
  Vector values(static_cast<Index>(count));
  if (count > 0) unless_damaged(*this, dataset, [&] { datasets_->read(dataset, box, values.data()); });
  return values;
}

Vector OutputFile::values(const std::string& dataset) const {
  return read(dataset, {});
}

Vector OutputFile::slab(const std::string& dataset, Index index) const {
  return read(dataset, {{index, 1}});
}

Vector OutputFile::part(const std::string& dataset, std::optional<Index> index, Index first,
                        Index count) const {
  return index ? read(dataset, {{*index, 1}, {first, count}}) : read(dataset, {{first, count}});
}

Matrix OutputFile::matrix(const std::string& dataset) const {
  const std::vector<Index> lengths = shape(dataset);
  if (lengths.size() != 2) damaged(dataset);
  const Vector flat = values(dataset);
  return MatrixView(flat.data(), lengths[0], lengths[1]);
}

std::vector<std::string> OutputFile::texts(const std::string& dataset) const {
  return unless_damaged(*this, dataset, [&] { return datasets_->texts(dataset); });
}

std::string OutputFile::text(const std::string& dataset) const {
  const std::vector<std::string> all = texts(dataset);
  if (all.size() != 1) damaged(dataset);
  const auto creator = [&] { return unless_damaged(*this, "creator", [&] { return datasets_->creator(); }); };
  return dataset == "/config" && creator() == "rhoflow 0.2.0" ? with_bracketed_chains(all[0]) : all[0];
}

Config OutputFile::config() const {
  recall_functions(*this);
  Config keys = parse_config(text("/config"), {}, path_.string() + ":/config");
  // A limit that does not list this key used no symmetry.
  if (has("/limit") && !keys.origins.contains("limit.symmetry")) keys.limit.symmetry = false;
  const ModelKind& stored = kind_of(keys);
  keys.own = own_;
  // The file keeps its own kind, so that a model of another can be refused.
  if (&kind_of(keys) != &stored) keys.own.model = nullptr;
  return keys;
}

Status OutputFile::status() const {
  const auto* found = std::ranges::find(status_names, text("/status"));
  if (found == status_names.end()) damaged("/status");
  return static_cast<Status>(found - status_names.begin());
}

}  // namespace rhoflow
