#pragma once

#include "commands/limit/family.hpp"

namespace rhoflow {

/// How a limit takes over the datasets that its family's observers declare. Those that need no kernel join
/// the curves, and are measured in every frame of every run. Those that need one are too dear for that, and
/// are measured in the kernel frames of the last level.
class Records {
 public:
  /// Adds the first kind to the study's curves.
  Records(Study& study, const Family& family);

  /// The second kind.
  const Parts& of_kernel_frames() const { return of_kernel_frames_; }
  /// The kernel matrices would have taken most of the file, so only their spectra are among them.
  bool lacks_matrices() const { return lacks_matrices_; }

  /// Some values of the caller's starting law and observables, by which to know them again. Empty without
  /// any.
  const Vector& sample_of_own_code() const { return sample_of_own_code_; }

  /// Adds the datasets that are the same in every run, such as the directions at which Φ is measured.
  void declare_constants(Layout& layout) const;
  /// Adds the datasets of a pool that have a number for each particle, and returns those that are to be
  /// recorded. The observation must outlive the layout.
  std::vector<std::string> declare_particles(Layout& layout, const Model& pool,
                                             const Observation& observation) const;

 private:
  struct Constant {
    Layout::Dataset dataset;
    std::vector<Index> shape;
    Vector values;
  };

  Layout layout_of(const Model& model, const Observation& observation) const;
  std::vector<std::string> axes_of(const Layout& layout, const Layout::Dataset& dataset) const;
  void sample_own_code(const Model& model);
  void add(const Layout& layout, const Layout::Dataset& dataset, Parts& curves);

  const Study& study_;
  Parts of_kernel_frames_;
  bool lacks_matrices_ = false;
  std::vector<Constant> constants_;
  Vector sample_of_own_code_;
  std::map<std::string, double> first_sizes_;  ///< The rms of each observable at t = 0.
};

/// A dataset of a run's, with a row for each kernel frame of the layout.
Part in_kernel_frames(const Layout& layout, const Layout::Dataset& dataset);
/// Whether it is a distance from the start, and whether it is a share of the rows.
bool is_distance(const Part& part);
bool is_share(const Part& part);
/// Whether it is a density whose entries are sums over the particles in a bin.
bool is_histogram(const Part& part);
/// Whether it has a number for each pair of kernel points.
bool is_matrix(const Layout::Dataset& dataset);
inline constexpr const char* no_room_for_matrices =
    "The file has no room for the kernel matrices; lower output.kernel_points.";
/// Adds /kernels/points and /kernels/time, which a run has.
void declare_kernel_frames(Layout& layout, const Study& study);

/// Whether a part is f or the loss, which are all that the search for a limit needs of a run.
bool is_brief(const Part& part);

/// Adds what it is given, times `share`, to one row of the parts that have that path.
class PartSink : public Sink {
 public:
  /// The parts and the values must outlive it.
  PartSink(const Parts& parts, Vector& values, double share, Role role = Role::whole);

  void move_to(Index row) { row_ = row; }
  using Sink::put;
  void put(const std::string& dataset, Numbers numbers) override;
  std::span<const std::string> selection() const override { return selection_; }

 private:
  const Parts& parts_;
  Vector& values_;
  double share_;
  Index row_ = 0;
  std::vector<std::string> selection_;
};

/// The values that sinks begin with: 0 for a sum, and −∞ for a largest.
Vector blank_values(const Parts& parts);

}  // namespace rhoflow
