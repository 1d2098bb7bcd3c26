#include "loss/loss.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

namespace rhoflow {
namespace {

// The default comes first.
const std::array<LossFunction, 3>& named_losses() {
  static const std::array losses{squared_loss(), logistic_loss(), softmax_loss()};
  return losses;
}

}  // namespace

const LossFunction& loss_function(Loss loss) {
  return loss.function != nullptr ? *loss.function : named_losses().front();
}

Loss loss_named(std::string_view name) {
  const auto* named = std::ranges::find(named_losses(), name, &LossFunction::name);
  if (named == named_losses().begin()) return {};
  if (named != named_losses().end()) return {named};

  // The text determines the loss, so the process keeps each for all its runs.
  static std::mutex mutex;
  static std::map<std::string, LossFunction, std::less<>> tabulated;
  const std::lock_guard lock(mutex);
  auto found = tabulated.find(name);
  if (found == tabulated.end()) found = tabulated.emplace(name, tabulated_loss(std::string(name))).first;
  return {&found->second};
}

std::vector<std::string_view> loss_names() {
  std::vector<std::string_view> names;
  for (const LossFunction& loss : named_losses()) names.emplace_back(loss.name);
  return names;
}

}  // namespace rhoflow
