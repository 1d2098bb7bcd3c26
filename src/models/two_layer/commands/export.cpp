#include "models/two_layer/commands/export.hpp"

#include <cerrno>
#include <fstream>

#include "data/particle_file.hpp"
#include "models/two_layer/analysis/view.hpp"
#include "models/two_layer/measure/orbits.hpp"
#include "models/two_layer/measure/shard.hpp"
#include "rhoflow/run_file.hpp"
#include "store/posix_file.hpp"
#include "store/vtkhdf.hpp"
#include "table/csv_writer.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// The columns are not those of a particle file, since orbits cannot start a run.
void write_orbits(std::ostream& out, const Particles& orbits, Index signals) {
  CsvWriter csv(out);
  for (Index k = 1; k <= signals; ++k) csv.text("u_" + std::to_string(k));
  csv.text("s");
  if (orbits.dim() > signals + 1) csv.text("bias");
  csv.text("outer").text("mass").end_row();
  for (Index j = 0; j < orbits.count(); ++j) {
    for (const double component : orbits.inner().row(j)) csv.number(component);
    csv.number(orbits.outer()[j]).number(orbits.mass()[j]).end_row();
  }
}

void write_table(const Problem& problem, const Vector& weights, const fs::path& path) {
  std::ofstream out(path, std::ios::binary);
  const Particles particles = particles_of(problem.start.with(weights));
  if (problem.orbits) {
    write_orbits(out, particles, problem.orbits->signals());
  } else {
    write_particles(out, particles, problem.encoding, problem.flow.activation);
  }
  out.close();
  if (!out) throw write_error(path, errno);
}

// Each particle is drawn at Θ, or at its projection on three dimensions.
void write_series(const Problem& problem, const RunFile& file, const fs::path& path) {
  const Matrix basis = view_basis(problem, 3);
  const auto frame = [&](Index index) {
    const Particles particles = file.particles(index);
    return PointSeries::Frame{particles.inner().lazyProduct(basis.transpose()),
                              {particles.outer(), particles.inner().rowwise().norm()}};
  };
  // A viewer has no place for the infinite time of a limit at rest.
  Vector times = file.times();
  if (std::isinf(times.maxCoeff())) times.tail(1)[0] = 10 * std::max(times[times.size() - 2], 1.0);
  write_vtkhdf({.times = times,
                .count = problem.start.count(),
                .fixed = {{"mass", problem.start.mass()}, {"sign", problem.start.outer().cwiseSign()}},
                .changing = {"outer", "norm"},
                .frame = frame},
               path);
}

}  // namespace

std::vector<ExportFormat> particle_formats(const Problem& problem) {
  return {{".csv", false,
           [&](const RunFile&, const Vector& weights, const fs::path& path) {
             write_table(problem, weights, path);
           }},
          {".vtkhdf", true, [&](const RunFile& file, const Vector&, const fs::path& path) {
             write_series(problem, file, path);
           }}};
}

}  // namespace rhoflow
