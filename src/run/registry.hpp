#pragma once

#include <memory>
#include <string_view>

#include "data/inputs.hpp"
#include "model/model.hpp"

namespace rhoflow {

class LimitMethod;

/// How a kind of model is made. The functions that take a Config fill in the keys whose defaults depend on
/// the inputs.
struct Maker {
  std::unique_ptr<Model> (*make)(Config&, Inputs, const Communicator&);
  std::unique_ptr<Model> (*load)(const RunFile&, const Communicator&);
  std::unique_ptr<LimitMethod> (*limit_method)(Config&, Data);
  /// Optional: sets a limit's defaults before its data is made.
  void (*prepare_limit)(Config&) = nullptr;
  /// For a model in the caller's code: throws InputError unless `file.own()` has the one that made the file.
  void (*require_same)(const OutputFile&) = nullptr;
};

/// `kind` is a name in config/model_kind.cpp. Call it only during static initialisation: nothing is locked.
void register_model(std::string_view kind, const Maker& maker);

const Maker& maker_of(const Config& config);

/// make_inputs(). It also makes the model a perceptron if the keys name none and there are several targets.
Inputs inputs_and_kind(Config& config, const Notes& notes, const Communicator& ranks);

/// Sets `network.kind` to the kind that the keys imply, unless that is the default.
void name_kind(Config& config);

}  // namespace rhoflow
