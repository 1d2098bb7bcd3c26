#include "store/methods.hpp"

#include "config/method.hpp"
#include "store/run_writer.hpp"

namespace rhoflow {
namespace {

constexpr const char *last_dataset = "/solver/method", *earlier_dataset = "/solver/earlier_method",
                     *precision_dataset = "/solver/precision";

}  // namespace

bool Methods::keep_balance() const {
  return method_named(last).keeps_balance && (earlier.empty() || method_named(earlier).keeps_balance);
}

void Methods::declare(Layout& layout) {
  layout.reserve_text(last_dataset, "The method that made the last frame", 32);
  layout.reserve_text(
      earlier_dataset,
      "If that keeps the balance exactly, one that made earlier frames and does not; otherwise empty", 32);
  layout.reserve_text(precision_dataset,
                      "The precision of the products and activations in the explicit steps: single or double",
                      8);
}

void Methods::write(RunWriter& writer) const {
  writer.put_text(earlier_dataset, earlier);
  writer.put_text(last_dataset, last);
  writer.put_text(precision_dataset, precision == Precision::single ? "single" : "double");
}

Methods methods_of(const OutputFile& file) {
  const std::string last = file.text(last_dataset);
  if (file.has(earlier_dataset)) {
    return {last, file.text(earlier_dataset),
            file.text(precision_dataset) == "single" ? Precision::single : Precision::full};
  }
  // Version 0.2.0 joined both names with a plus sign.
  const std::size_t plus = last.rfind('+');
  return plus == std::string::npos ? Methods{last}
                                   : Methods{last.substr(plus + 1), last.substr(0, last.find('+'))};
}

}  // namespace rhoflow
