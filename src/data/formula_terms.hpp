#pragma once

#include <string>
#include <vector>

namespace rhoflow {

/// The parts of a formula between the + and − signs that stand between operands, outside brackets. A formula
/// with a weaker operator there, or with over 64 parts, is one term.
std::vector<std::string> split_terms(const std::string& formula);

}  // namespace rhoflow
