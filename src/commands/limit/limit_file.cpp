#include "commands/limit/limit_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "config/model_kind.hpp"
#include "config/option.hpp"
#include "model/model.hpp"
#include "run/same_keys.hpp"
#include "store/data_layout.hpp"
#include "store/observed_names.hpp"
#include "store/run_writer.hpp"
#include "store/stored_arrays.hpp"
#include "support/checksum.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;

// Calls `visit(name, description, member)` for each column of /limit/levels.
template <class Visit>
void for_each_column(const Visit& visit) {
  visit("width",
        "Each level's width: its particles or neurons, or the spectral solver's angles; 0 for a closed form",
        &LimitLevel::width);
  visit("replicates", "Each level's number of replicates, which are runs from independent starts",
        &LimitLevel::replicates);
  visit("tolerance", "Each level's tolerance of time stepping", &LimitLevel::tolerance);
  visit("error",
        "Each level's error: the rms of function_error, or of fresh_function_error if that is larger, in the "
        "worst frame, over rms y. For a MeanField it is the worst of J and the observables",
        &LimitLevel::error);
  visit("scatter", "The part of the error that comes from the scatter of the replicates",
        &LimitLevel::scatter);
  visit("bias", "The part of the error that comes from the finite width or grid", &LimitLevel::bias);
  visit("stepping", "The part of the error that comes from time stepping", &LimitLevel::stepping);
  visit("seconds", "Each level's wall time", &LimitLevel::seconds);
}

Vector vector_of(const std::vector<double>& values) {
  return VectorView(values.data(), std::ssize(values));
}

// Input files are compared by what they hold.
double fingerprint_of(const Data& data) {
  double print = fingerprint(data.points.reshaped());
  for (const auto* sample : {&data.train, &data.test}) {
    if (*sample) print = fingerprint((*sample)->targets, fingerprint((*sample)->inputs.reshaped(), print));
  }
  if (data.teacher) print = fingerprint(data.teacher->weights(), fingerprint(data.teacher->mass(), print));
  for (const Index degree : data.hermite_degrees)
    print = fingerprint(Vector::Constant(1, static_cast<double>(degree)), print);
  return print;
}

void declare_curves(Layout& layout, const Study& study, const Estimate& estimate) {
  const Curves& curves = study.curves;
  const Vector kernel_times = vector_of(curves.times())(curves.kernel_frames());
  layout.set_axis("time", std::ssize(curves.times()));
  layout.set_axis("point", study.data.points.rows());
  layout.set_axis("kernel_frame", kernel_times.size());
  layout.refer("/time", {"time"}, "The time of each frame. The last is inf in a limit at rest",
               curves.times());
  if (study.data.has_inputs())
    layout.refer("/limit/points", {"point", "component"},
                 "The inputs at which f and the kernels are evaluated, as the flow sees them",
                 numbers_of(study.data.points));
  if (curves.fresh_points().rows() > 0) {
    layout.set_axis("fresh_point", curves.fresh_points().rows());
    layout.refer("/limit/fresh_points", {"fresh_point", "component"},
                 "Inputs that are not trained on: up to 256 test rows if there are 32, or else random points",
                 numbers_of(curves.fresh_points()));
  }
  if (kernel_times.size() > 0)
    layout.hold("/limit/kernel_time", {"kernel_frame"}, "The times of the kernel frames", kernel_times);
  curves.parts().declare(layout, estimate);
}

void declare_levels(Layout& layout, const std::vector<LimitLevel>& levels) {
  layout.set_axis("level", std::ssize(levels));
  for_each_column([&](const std::string& name, const char* description, auto member) {
    Vector column(levels.size());
    for (Index k = 0; k < column.size(); ++k) column[k] = static_cast<double>(levels[k].*member);
    layout.hold("/limit/levels/" + name, {"level"}, description, column);
  });
  layout.hold("/limit/rate", {}, "The exponent p of error ∝ width^(-p), fitted to the levels",
              Vector::Constant(1, fitted_rate(levels)));
}

// A limit's datasets, with the arrays to which they refer.
struct Contents {
  Contents(const Study& study, Refiner& refiner, const LimitSummary& summary) : estimate(refiner.estimate()) {
    double print = fingerprint_of(study.data);
    state("fingerprint", print);
    refiner.serialise(state);

    layout.reserve_text(
        "/status", "How the search for the limit stands: running, finished, interrupted, budget or failed",
        16);
    layout.hold_text("/limit/reason", {}, "Why the search stopped", {summary.reason});
    layout.refer("/limit/accuracy", {}, "The accuracy that was asked for, which holds in every frame",
                 {&study.accuracy, 1});
    const std::vector<std::string> remarks = refiner.remarks();
    layout.hold_text("/limit/remarks", {}, "What a reader of the numbers should know, a remark to a line",
                     {fmt::to_string(fmt::join(remarks, "\n"))});
    declare_data(layout, study.config, study.data);
    if (const ModelKind& kind = kind_of(study.config); !is_default(kind))
      layout.name_model(std::string(kind.name));
    declare_curves(layout, study, estimate);
    declare_levels(layout, summary.levels);
    refiner.declare(layout);
    for (const auto& [name, values] : state.entries()) {
      layout.set_axis("state_" + name, values.size());
      layout.refer("/limit/state/" + name, {"state_" + name},
                   "The private state from which --continue goes on", numbers_of(values));
    }
  }

  Estimate estimate;
  Archive state;
  Layout layout;
};

bool is_of_earlier_version(const OutputFile& file) {
  return file.has("/limit") && !file.has("/limit/remarks");
}

}  // namespace

void save_limit(const fs::path& output, const Study& study, Refiner& refiner, const LimitSummary& summary,
                Storage& storage) {
  const Contents contents(study, refiner, summary);
  RunWriter writer(output, contents.layout, Communicator::alone(), storage);
  refiner.fill(writer);
  writer.put_text("/status", name(summary.status));
  writer.publish();
}

double bytes_left(const Study& study, Refiner& refiner) {
  // For the datasets that are yet to be declared, and for the reason and the levels.
  constexpr double overhead = 300e3;
  return study.config.output.max_gigabytes * 1e9 - Contents(study, refiner, {}).layout.bytes() +
         bytes_of_arrays(study.config) - overhead;
}

bool is_finished_at(const OutputFile& file, double accuracy) {
  return has_ended(file.status()) && file.values("/limit/accuracy").sum() == accuracy;
}

void adopt_earlier_route(const fs::path& file, Config& config) {
  const OutputFile earlier(file);
  if (!earlier.has("/limit")) return;
  const Config stored = earlier.config();
  if (!stored.limit.symmetry && !config.origins.contains("limit.symmetry")) config.limit.symmetry = false;
  if (!is_of_earlier_version(earlier) || config.limit.first_width != stored.limit.first_width) return;
  const LimitLevel last = read_limit(earlier).levels.back();
  if (last.replicates > 1) config.limit.first_width = std::max(last.width, config.limit.first_width);
}

std::vector<LimitLevel> restore_limit(const fs::path& file, const Study& study, Refiner& refiner) {
  const OutputFile earlier(file);
  if (!earlier.has("/limit")) throw different_run(earlier, "it is not a limit");
  // The first width no longer matters once there are levels.
  Config keys = study.config;
  keys.limit.first_width = earlier.config().limit.first_width;
  require_same_keys(earlier, keys, false);
  require_same_model(earlier.with(keys.own));
  const std::vector<std::string> observed = observed_names(earlier);
  for (const std::string& name : observed) {
    if (!keys.own.observables.contains(name))
      throw different_run(earlier, fmt::format("it has the observable {}, which is not given", name));
  }
  for (const auto& [name, observable] : keys.own.observables) {
    if (std::ranges::count(observed, name) == 0)
      throw different_run(earlier, fmt::format("it lacks the observable {}", name));
  }
  Archive::Entries entries;
  for (const std::string& name : earlier.members("/limit/state"))
    entries[name] = earlier.values("/limit/state/" + name);
  try {
    Archive state(std::move(entries));
    double print = 0;
    state("fingerprint", print);
    if (print != fingerprint_of(study.data)) throw different_run(earlier, "its data differs");
    if (!std::ranges::equal(earlier.values("/time"), study.curves.times()))
      throw different_run(earlier, "its frames differ");
    if (is_of_earlier_version(earlier)) return {};
    refiner.serialise(state);
  } catch (const std::out_of_range&) {
    earlier.damaged("/limit/state");
  } catch (const std::domain_error& difference) {
    throw different_run(earlier, difference.what());
  }
  return read_limit(file).levels;
}

LimitSummary read_limit(const fs::path& file) {
  return read_limit(OutputFile(file));
}

LimitSummary read_limit(const OutputFile& stored) {
  if (!stored.has("/limit"))
    throw InputError(fmt::format("{}: it does not hold a limit", stored.path().string()));
  const auto last = [&](const std::string& dataset) {
    const Vector values = stored.values(dataset);
    if (values.size() == 0) stored.damaged(dataset);
    return values[values.size() - 1];
  };
  std::vector<LimitLevel> levels(stored.values("/limit/levels/width").size());
  for_each_column([&]<class Number>(const std::string& name, const char*, Number LimitLevel::*member) {
    const Vector column = stored.values("/limit/levels/" + name);
    if (levels.empty() || column.size() != std::ssize(levels) || (column.array() < 0).any())
      stored.damaged("/limit/levels/" + name);
    for (Index k = 0; k < column.size(); ++k) levels[k].*member = static_cast<Number>(column[k]);
  });
  std::vector<std::string> remarks;
  std::istringstream lines(is_of_earlier_version(stored) ? "" : stored.text("/limit/remarks"));
  for (std::string line; std::getline(lines, line);) remarks.push_back(line);
  return {stored.status(),     stored.text("/limit/reason"), levels, last("/limit/rate"), last("/time"),
          last("/limit/loss"), last("/limit/loss_error"),    remarks};
}

void require_room_for_limit(const Study& study, const LimitMethod::Extra& extra) {
  // The file has values, errors and state; memory has a batch of replicates besides.
  constexpr int stored_copies = 9, held_copies = 60;
  const Config& config = study.config;
  const double extra_bytes = product(extra.numbers, sizeof(double));
  const double curve_bytes = product(study.curves.size(), sizeof(double));
  const std::string remedy =
      fmt::format("lower the number of frames or {}", extra_bytes > curve_bytes ? extra.key : "of points");
  const double bytes = stored_copies * curve_bytes + extra_bytes;
  if (bytes > config.output.max_gigabytes * 1e9) {
    refuse(config, "output.max_gigabytes",
           fmt::format("the limit needs {}, over output.max_gigabytes = {:g}; raise that, or {}",
                       format_bytes(bytes), config.output.max_gigabytes, remedy));
  }
  require_memory(held_copies * curve_bytes + 3 * extra_bytes, "the limit", remedy);
}

double fitted_rate(const std::vector<LimitLevel>& levels) {
  if (levels.size() < 2) return std::nan("");
  Vector widths(levels.size()), errors(levels.size());
  for (Index k = 0; k < widths.size(); ++k) {
    widths[k] = std::log(levels[k].width);
    errors[k] = std::log(error_like(levels[k], levels[0]));
  }
  widths.array() -= widths.mean();
  return -widths.dot(errors) / widths.squaredNorm();
}

}  // namespace rhoflow
