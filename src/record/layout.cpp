#include "record/layout.hpp"

#include <utility>

namespace rhoflow {

void Layout::reserve(std::string path, std::vector<std::string> axes, std::string description) {
  datasets_.push_back({std::move(path), std::move(axes), std::move(description)});
}

void Layout::follow(std::string path, std::vector<std::string> axes, std::string description,
                    std::string source, Derivation derive) {
  reserve(std::move(path), std::move(axes), std::move(description));
  datasets_.back().source = std::move(source);
  datasets_.back().derive = std::move(derive);
}

void Layout::refer(std::string path, std::vector<std::string> axes, std::string description, Numbers values,
                   Kind kind) {
  datasets_.push_back({std::move(path), std::move(axes), std::move(description), kind, values});
}

void Layout::hold(std::string path, std::vector<std::string> axes, std::string description, Vector values) {
  refer(std::move(path), std::move(axes), std::move(description),
        numbers_of(held_.emplace_back(std::move(values))));
}

void Layout::hold_text(std::string path, std::vector<std::string> axes, std::string description,
                       std::vector<std::string> texts) {
  datasets_.push_back(
      {std::move(path), std::move(axes), std::move(description), Kind::text, {}, std::move(texts)});
}

void Layout::reserve_text(std::string path, std::string description, std::size_t length) {
  datasets_.push_back({std::move(path), {}, std::move(description), Kind::fixed_text, {}, {}, length});
}

void Layout::name_model(const std::string& kind) {
  hold_text("/network/kind", {}, "The kind of model: perceptron, resnet, neuron or mean-field", {kind});
  set_attribute("model", kind);
}

std::vector<Index> Layout::shape(const Dataset& dataset) const {
  std::vector<Index> lengths;
  lengths.reserve(dataset.axes.size());
  for (const std::string& name : dataset.axes) lengths.push_back(axis(name));
  return lengths;
}

double Layout::bytes() const {
  constexpr double metadata_of_file = 32'768, metadata_of_dataset = 2048, metadata_of_text = 48;
  double total = metadata_of_file;
  // Each axis has a dimension scale.
  for (const auto& [name, length] : axes_)
    total += metadata_of_dataset + static_cast<double>(length) * sizeof(double);
  for (const Dataset& dataset : datasets_) {
    double count = 1;
    for (const std::string& name : dataset.axes) count *= static_cast<double>(axis(name));
    total += metadata_of_dataset + count * sizeof(double);
    for (const std::string& text : dataset.texts)
      total += metadata_of_text + static_cast<double>(text.size());
  }
  return total;
}

}  // namespace rhoflow
