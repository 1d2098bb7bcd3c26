#include "support/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <mutex>
#include <numbers>
#include <string_view>
#include <utility>

#include "rhoflow/errors.hpp"
#include "support/cancel.hpp"
#include "support/text.hpp"

namespace rhoflow {
namespace {

// Python's limit too. To tabulate an activation of a thousand nested calls would take many seconds.
constexpr int deepest_brackets = 200;

struct Function {
  const char* name;
  double (*of)(double);
};

// Not muparser's own, which vary with its version and include a random number.
#define STANDARD(name)                           \
  {                                              \
#name, [](double x) { return std::name(x); } \
  }
constexpr Function functions[] = {
    STANDARD(abs),
    STANDARD(sqrt),
    STANDARD(exp),
    STANDARD(expm1),
    STANDARD(log),
    STANDARD(log1p),
    STANDARD(sin),
    STANDARD(cos),
    STANDARD(tan),
    STANDARD(asin),
    STANDARD(acos),
    STANDARD(atan),
    STANDARD(sinh),
    STANDARD(cosh),
    STANDARD(tanh),
    STANDARD(asinh),
    STANDARD(erf),
    STANDARD(erfc),
    {"sign", [](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); }},
    {"relu", [](double x) { return x < 0 ? 0 : x; }},
    {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"softplus", [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }}};
#undef STANDARD

// min or max, which returns NaN if any argument is NaN.
template <int kSign>
double extreme(const double* values, int count) {
  double best = values[0];
  for (int k = 1; k < count; ++k) {
    if (kSign * values[k] > kSign * best || std::isnan(values[k])) best = values[k];
  }
  return best;
}

// The comparisons that can be chained. In a call of chain(), each is its place here.
constexpr std::array<std::string_view, 6> comparisons{"<=", ">=", "==", "!=", "<", ">"};

// From an operand, a comparison, an operand, and so on: whether every comparison holds between its
// neighbours.
double chain(const double* values, int count) {
  for (int k = 1; k < count; k += 2) {
    const double a = values[k - 1], b = values[k + 1];
    const std::array holds{a <= b, a >= b, a == b, a != b, (a < b), (a > b)};
    if (!holds.at(static_cast<std::size_t>(values[k]))) return 0;
  }
  return 1;
}

// Writes a < b <= c, which muparser would take as (a < b) <= c, as a call of chain(), or with those brackets.
class ChainWriter {
 public:
  /// `text` must be a valid formula, since this passes over its operands without a check.
  explicit ChainWriter(std::string_view text, bool brackets = false) : rest_(text), brackets_(brackets) {}

  // Up to the bracket that closes this level, or the end.
  std::string level() {
    std::string written = comparison();
    while (!rest_.empty() && !rest_.starts_with(')')) {
      written += take(1);
      written += comparison();
    }
    return written;
  }

  bool is_ambiguous() const { return is_ambiguous_; }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string operand() {
    std::string written;
    for (;;) {
      written += take(rest_.find_first_of("()<>=!&|?:,"));
      if (!rest_.starts_with('(')) return written;
      written += take(1);
      written += level();
      written += take(1);
    }
  }

  std::string comparison() {
    std::string plain = operand(), call = "chain(" + plain, directions;
    const auto comes_next = [&](std::string_view sign) { return rest_.starts_with(sign); };
    while (std::ranges::any_of(comparisons, comes_next)) {
      const auto* sign = std::ranges::find_if(comparisons, comes_next);
      directions += take(sign->size()).front();
      const std::string next = operand();
      plain = fmt::format(fmt::runtime(directions.size() > 1 ? "({}){}{}" : "{}{}{}"), plain, *sign, next);
      call += fmt::format(",{},{}", sign - comparisons.begin(), next);
    }
    if (directions.size() < 2 || brackets_) return plain;
    if (directions[0] == '!' || directions.find_first_not_of(directions[0]) != std::string::npos)
      is_ambiguous_ = true;
    return call + ")";
  }

  std::string_view rest_;
  bool brackets_, is_ambiguous_ = false;
};

// As muparser spells it: ^ for **, and one sign for several in a row. Spaces keep the positions in messages.
std::string respelt(std::string text) {
  for (auto at = text.find("**"); at != std::string::npos; at = text.find("**")) {
    text[at] = '^';
    text[at + 1] = ' ';
  }
  char* sign = nullptr;
  for (char& letter : text) {
    if (letter != '+' && letter != '-') {
      if (std::isspace(static_cast<unsigned char>(letter)) == 0) sign = nullptr;
    } else if (sign == nullptr) {
      sign = &letter;
    } else {
      *sign = *sign == letter ? '+' : '-';
      letter = ' ';
    }
  }
  return text;
}

int depth_of_brackets(std::string_view text) {
  int depth = 0, deepest = 0;
  for (const char letter : text) {
    if (letter == '(') deepest = std::max(deepest, ++depth);
    if (letter == ')') --depth;
  }
  return deepest;
}

void define_language(mu::Parser& parser) {
  // Its optimiser multiplies out brackets, which changes the rounding.
  parser.EnableOptimizer(false);
  parser.ClearFun();
  for (const auto& [name, of] : functions) parser.DefineFun(name, of);
  parser.DefineFun("min", extreme<-1>);
  parser.DefineFun("max", extreme<1>);
  // Its own π has 13 digits.
  parser.ClearConst();
  parser.DefineConst("pi", std::numbers::pi);
}

bool assigns(std::string_view text) {
  for (auto at = text.find_first_of("=<>!"); at < text.size(); at = text.find_first_of("=<>!", at + 1)) {
    if (text.substr(at + 1).starts_with('=')) {
      ++at;
    } else if (text[at] == '=') {
      return true;
    }
  }
  return false;
}

std::string explain(const mu::ParserError& error, const std::vector<std::string>& names) {
  const std::string token = trimmed(error.GetToken());
  if (error.GetCode() != mu::ecUNASSIGNABLE_TOKEN) {
    // Its messages repeat parts of the text, which may hold a line break.
    std::string message = error.GetMsg();
    std::ranges::replace_if(
        message, [](unsigned char letter) { return letter < 0x20; }, ' ');
    return message;
  }
  std::vector<std::string_view> known{"min", "max"};
  for (const Function& function : functions) known.emplace_back(function.name);
  if (std::ranges::count(known, token) > 0)
    return fmt::format("{0} needs a bracket right after it, as in {0}(1)", token);
  return fmt::format(
      "{} is unknown; a formula has numbers, pi, {}, and the functions {}", quote(token),
      names.size() > 3 ? names.front() + " to " + names.back() : fmt::format("{}", fmt::join(names, ", ")),
      fmt::join(known, ", "));
}

}  // namespace

std::string bracket_chains(const std::string& formula) {
  return depth_of_brackets(formula) > deepest_brackets ? formula : ChainWriter(formula, true).level();
}

struct Formula::Parsed {
  mu::Parser parser;
  std::vector<double> point;  ///< Where the parser reads the variables.
  std::mutex turn;
};

Formula::Formula(std::string text, std::vector<std::string> variable_names)
    : text_(std::move(text)), names_(std::move(variable_names)), parsed_(std::make_shared<Parsed>()) {
  const auto refusal = [&](const std::string& reason) {
    return InputError(fmt::format("cannot read the formula {}: {}", quote(text_), reason));
  };
  if (text_.find('\0') != std::string::npos) throw refusal("it has a null character");
  if (assigns(text_)) throw refusal("it has a lone =; give only the right side, and compare with ==");
  if (depth_of_brackets(text_) > deepest_brackets)
    throw refusal(fmt::format("its brackets are nested more than {} deep", deepest_brackets));
  try {
    mu::Parser& parser = parsed_->parser;
    parsed_->point.resize(names_.size());
    for (std::size_t k = 0; k < names_.size(); ++k) parser.DefineVar(names_[k], &parsed_->point[k]);
    define_language(parser);
    const std::string plain = respelt(text_);
    parser.SetExpr(plain);
    parser.Eval();
    if (parser.GetNumResults() != 1)
      throw refusal("it has a comma outside a function; the decimal mark is a point");
    ChainWriter chains(plain);
    parser.DefineFun("chain", chain);
    parser.SetExpr(chains.level());
    if (chains.is_ambiguous()) {
      throw refusal(
          "a chain of comparisons must ascend, descend or be all ==; join these with &&, or put brackets "
          "around each that stands for 0 or 1");
    }
    parser.Eval();
    const mu::varmap_type& used = parser.GetUsedVar();
    for (Index k = 0; k < std::ssize(names_); ++k) {
      if (used.contains(names_[k])) used_.push_back(k);
    }
  } catch (const mu::ParserError& error) {
    throw refusal(explain(error, names_));
  }
}

Vector Formula::values(const Eigen::Ref<const Matrix>& rows) const {
  const std::scoped_lock lock(parsed_->turn);
  Vector values(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    check_cancelled();
    for (const Index k : used_) parsed_->point[k] = rows(i, k);
    values[i] = parsed_->parser.Eval();
  }
  return values;
}

Vector Formula::finite_values(const Eigen::Ref<const Matrix>& rows) const {
  Vector all = values(rows);
  for (Index i = 0; i < rows.rows(); ++i) {
    if (std::isfinite(all[i])) continue;
    constexpr std::size_t most_shown = 6;
    std::string point;
    for (std::size_t k = 0; k < std::min(used_.size(), most_shown); ++k)
      point += fmt::format("{} {} = {:g}", k == 0 ? " at" : ",", names_[used_[k]], rows(i, used_[k]));
    throw InputError(fmt::format("the formula {} is {}{}{}", quote(text_),
                                 std::isnan(all[i]) ? "not a number" : "infinite", point,
                                 used_.size() > most_shown ? ", ..." : ""));
  }
  return all;
}

}  // namespace rhoflow
