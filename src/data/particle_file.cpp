#include "data/particle_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "data/blank_shard.hpp"
#include "rhoflow/errors.hpp"
#include "support/text.hpp"
#include "table/csv_writer.hpp"
#include "table/table.hpp"

namespace rhoflow {
namespace {

constexpr std::string_view layout = "the columns inner_1 ... inner_d, outer and optionally mass";
constexpr const char* knot_column = "knot";
constexpr const char* slope_column = "slope_change";
// H is of the fourth degree in the weights, and must not overflow.
constexpr double largest_weight = 1e60;

std::string lower_case(std::string name) {
  std::ranges::transform(name, name.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return name;
}

}  // namespace

Particles read_particles(const std::filesystem::path& file, DefaultMass default_mass,
                         const HeldArrays& arrays, const Communicator& ranks) {
  const auto refusal = [&](const std::string& why) { return InputError(file.string() + ": " + why); };
  TableOptions options;
  options.arrays = arrays;
  options.ignore = {knot_column, slope_column};
  options.ignored_must_exist = false;
  options.remedy =
      fmt::format("save the file as plain CSV, with a header and then only numbers, in {}", layout);
  if (ranks.size() > 1) {
    options.most_rows = 0;
    const Slice own = own_slice(ranks, read_table(file, options).file_rows);
    options.first_row = own.first;
    options.most_rows = own.count;
  }
  const Table table = read_table(file, options);
  if (!table.named) throw refusal(fmt::format("a particle file needs a header that names {}", layout));

  std::map<std::string, Index> unread;
  for (Index column = 0; column < std::ssize(table.names); ++column) {
    if (!unread.emplace(lower_case(table.names[column]), column).second) {
      throw refusal(fmt::format("two columns are named {}", quote(table.names[column])));
    }
  }
  const auto take = [&](const std::string& name) {
    const auto found = unread.extract(name);
    return found ? std::optional(found.mapped()) : std::nullopt;
  };
  std::vector<Index> inner;
  while (const auto column = take(fmt::format("inner_{}", inner.size() + 1))) inner.push_back(*column);
  const auto outer = take("outer");
  const auto mass = take("mass");
  if (!unread.empty()) {
    throw refusal(
        fmt::format("unexpected column {}; a particle file has {}", quote(unread.begin()->first), layout));
  }
  if (inner.empty() || !outer) {
    throw refusal(fmt::format("no column {}; a particle file has {}", outer ? "inner_1" : "outer", layout));
  }

  Particles particles = blank_shard(ranks, table.file_rows, std::ssize(inner));
  particles.inner() = table.values(Eigen::indexing::all, inner);
  particles.outer() = table.values.col(*outer);
  if (default_mass == DefaultMass::one) particles.mass().setOnes();
  if (mass) particles.mass() = table.values.col(*mass);

  for (Index j = 0; j < particles.count(); ++j) {
    if (particles.mass()[j] <= 0) {
      throw refusal(fmt::format("particle {} has mass {}; masses must be positive", options.first_row + j + 1,
                                particles.mass()[j]));
    }
    const double largest = std::max({particles.inner().row(j).cwiseAbs().maxCoeff(),
                                     std::abs(particles.outer()[j]), particles.mass()[j]});
    if (largest > largest_weight) {
      throw refusal(
          fmt::format("particle {} holds {:g}, which would overflow; a weight or a mass may be at most {:g}",
                      options.first_row + j + 1, largest, largest_weight));
    }
  }
  return particles;
}

std::optional<Knots> knots_of(const Particles& particles, const Encoding& encoding,
                              const Activation& activation) {
  if (!activation.is_homogeneous() || !activation.has_kink()) return std::nullopt;
  const Index inputs = encoding.scale.size();
  Knots knots{particles.inner().leftCols(inputs).array().rowwise() / encoding.scale.transpose().array(),
              Vector::Zero(particles.count()), Vector(particles.count())};
  if (encoding.bias) knots.biases = particles.inner().col(inputs);
  for (Index j = 0; j < particles.count(); ++j) {
    knots.bends[j] = encoding.target_scale * particles.mass()[j] * particles.outer()[j] *
                     knots.normals.row(j).stableNorm() * (1 - activation.leak);
  }
  return knots;
}

void write_particles(std::ostream& out, const Particles& particles, const Encoding& encoding,
                     const Activation& activation) {
  const auto knots = encoding.columns.size() == 1 ? knots_of(particles, encoding, activation) : std::nullopt;
  CsvWriter csv(out);
  for (Index k = 1; k <= particles.dim(); ++k) csv.text(fmt::format("inner_{}", k));
  csv.text("outer").text("mass");
  if (knots) csv.text(knot_column).text(slope_column);
  csv.end_row();
  for (Index j = 0; j < particles.count(); ++j) {
    for (const double component : particles.inner().row(j)) csv.number(component);
    csv.number(particles.outer()[j]).number(particles.mass()[j]);
    if (knots) {
      const double slope = knots->normals(j, 0);
      csv.number(slope == 0 ? std::nan("") : encoding.shift[0] - knots->biases[j] / slope)
          .number(knots->bends[j]);
    }
    csv.end_row();
  }
}

}  // namespace rhoflow
