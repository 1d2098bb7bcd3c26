#include "data/classes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "config/option.hpp"
#include "loss/loss.hpp"
#include "support/text.hpp"
#include "table/cells.hpp"

namespace rhoflow {
namespace {

using Names = std::vector<std::string>;

std::string label_of(double target, const Names& labels) {
  // Adding 0 turns −0 into 0.
  return labels.empty() ? fmt::format("{}", target + 0.0) : labels[std::llround(target)];
}

// Numbers in ascending order, names in alphabetical order unless they have their own.
Names labels_present(const Source& source) {
  Names present;
  for (const double target : std::set(source.train->targets.begin(), source.train->targets.end())) {
    present.push_back(label_of(target, source.labels));
  }
  if (!source.labels.empty() && !source.labels_have_order) std::ranges::sort(present);
  return present;
}

// The labels of each class of `data.classes`, spelt as the reader spells them.
std::vector<Names> listed_groups(const Config& config) {
  std::vector<Names> groups;
  for (const Labels& labels : config.data.classes)
    std::ranges::transform(labels, std::back_inserter(groups.emplace_back()), table::label_from);
  return groups;
}

Names one_hot_classes(const Names& present, const Config& config) {
  constexpr std::size_t most_classes = 10'000;
  if (present.size() >= 2 && present.size() <= most_classes) return present;
  refuse(config, "flow.loss",
         fmt::format("flow.loss = \"softmax\" needs from 2 to {} labels, and the target has {}", most_classes,
                     present.size()));
}

Names choose_classes(const Names& present, const Config& config) {
  const std::vector<Names> groups = listed_groups(config);
  if (groups.empty()) {
    if (present.size() == 2) return present;
    if (is_one_hot(config)) return one_hot_classes(present, config);
    if (present == Names{"0"}) return {"0", "1"};
    if (present == Names{"1"} || present == Names{"-1"}) return {"-1", "1"};
    refuse(config, "flow.loss",
           present.size() == 1
               ? fmt::format("flow.loss = \"{}\" needs two labels, and every row has {}", config.flow.loss,
                             quote(present[0]))
               : fmt::format("flow.loss = \"{}\" needs two labels, and the target has {}; use "
                             "\"softmax\", or choose two, "
                             "as in data.classes = [{}, {}]",
                             config.flow.loss, present.size(), quote(present[0]), quote(present[1])));
  }
  if (groups.size() < 2 || (groups.size() > 2 && !is_one_hot(config))) {
    refuse(config, "data.classes",
           "data.classes must list two different labels, or two groups of them, as in [[0, 2], [1, 3]]; for "
           "more, use \"softmax\"");
  }
  Names names;
  std::set<std::string> seen;
  for (const Names& group : groups) {
    for (const std::string& label : group) {
      if (!seen.insert(label).second)
        refuse(config, "data.classes", fmt::format("data.classes lists {} twice", quote(label)));
      if (std::ranges::count(present, label) > 0) continue;
      refuse(config, "data.classes",
             fmt::format("data.classes lists {}, which no row has; the nearest label is {}", quote(label),
                         quote(nearest(label, present))));
    }
    names.push_back(fmt::format("{}", fmt::join(group, ", ")));
  }
  return names;
}

}  // namespace

bool has_classes(const Config& config) {
  return loss_function(loss_named(config.flow.loss)).classifies || !config.data.classes.empty();
}

Names listed_labels(const Config& config) {
  Names labels;
  for (const Names& group : listed_groups(config)) labels.insert(labels.end(), group.begin(), group.end());
  return labels;
}

void require_every_class(const Source& source, const Matrix& targets, const Config& config) {
  const std::set kept(source.train->targets.begin(), source.train->targets.end());
  const Names listed = listed_labels(config);
  for (const double target : targets.col(0)) {
    if (std::isnan(target) || kept.contains(target)) continue;
    const std::string label = label_of(target, source.labels);
    if (!listed.empty() && std::ranges::count(listed, label) == 0) continue;
    refuse(
        config, "data.missing",
        fmt::format(R"(every row with the label {} has a missing value, so data.missing = "drop" would lose )"
                    "that class; fill in those values, or add their columns to data.ignore",
                    quote(label)));
  }
}

void classify(Source& source, const Config& config, const Notes& notes) {
  Names others = labels_present(source);
  source.classes = choose_classes(others, config);
  const auto word = std::ranges::find_if(source.classes, table::is_missing);
  if (notes && word != source.classes.end() && config.data.missing == "drop" && config.data.classes.empty())
    notes(fmt::format("the label {} is a class, and not a missing value", quote(*word)));
  const Index rows = source.train->size();
  classify(*source.train, source.labels, source.classes, config);
  if (!notes || source.train->size() == rows) return;
  // The note lists the labels that are left out, since one may be a misspelling.
  constexpr std::size_t most_shown = 10;
  for (const std::string& label : listed_labels(config)) std::erase(others, label);
  const bool has_more = others.size() > most_shown;
  others.resize(std::min(others.size(), most_shown));
  for (std::string& label : others) label = quote(label);
  notes(fmt::format("data.classes keeps {} of the {} rows, and leaves out {}{}", source.train->size(), rows,
                    fmt::join(others, ", "), has_more ? ", ..." : ""));
}

void classify(Sample& sample, const Names& labels, const Names& classes, const Config& config) {
  std::vector<Names> groups = listed_groups(config);
  for (std::size_t k = groups.size(); k < classes.size(); ++k) groups.push_back({classes[k]});
  std::map<std::string, Index> places;
  for (Index k = 0; k < std::ssize(groups); ++k) {
    for (const std::string& label : groups[k]) places[label] = k;
  }

  const Index outputs = is_one_hot(config) ? std::ssize(classes) : 1;
  Vector targets = Vector::Zero(sample.size() * outputs);
  std::vector<Index> kept;
  for (Index i = 0; i < sample.size(); ++i) {
    const std::string label = label_of(sample.targets[i], labels);
    if (const auto found = places.find(label); found != places.end()) {
      const Index place = found->second;
      outputs > 1 ? targets[i * outputs + place] = 1 : targets[i] = place == 0 ? -1 : 1;
      kept.push_back(i);
    } else if (config.data.classes.empty()) {
      const std::string known =
          classes.size() == 2 ? fmt::format("the classes are {} and {}", quote(classes[0]), quote(classes[1]))
                              : "no training row has it";
      refuse(config, "data.test_file",
             fmt::format("test row {} has the label {}, and {}", sample.rows[i] + 1, quote(label), known));
    }
  }
  sample.targets = std::move(targets);
  if (kept.empty()) refuse(config, "data.classes", "no test row has a label of data.classes");
  if (std::ssize(kept) < sample.size()) sample = subset(sample, kept);
}

}  // namespace rhoflow
