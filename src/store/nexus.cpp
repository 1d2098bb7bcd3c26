#include "store/nexus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "store/hdf5_writing.hpp"

namespace rhoflow {
namespace {

using hdf5::checked;
using hdf5::Id;
using hdf5::name_of;
using hdf5::set_text;
using Names = std::vector<std::string>;

struct Plot {
  std::string name, title, signal;
  Names axes;  ///< Datasets, or "." for the plain index.
  Names others{};
  bool is_log_signal = false, is_log_axis = false;
  std::string interpretation{};
};

// The possible plots. One is written if the file has its signal, and no earlier one of its name was. A
// limit's errors are not linked as NAME_errors, which NeXus takes for standard deviations. Viewers space an
// image's rows evenly whatever its axis holds, so images are indexed by frame, not by time.
std::vector<Plot> all_plots(bool has_test_set) {
  const auto series = [](const char* name, const char* title, const char* signal, Names others = {}) {
    return Plot{name, title, signal, {"/time"}, std::move(others), true, true};
  };
  const auto spectra = [](const std::string& group) {
    return Plot{"spectra",
                "The eigenvalues of the kernels; the slider picks the frame",
                group + "K_eigenvalues",
                {".", "."},
                {group + "H_eigenvalues"},
                true,
                false,
                "spectrum"};
  };
  const auto by_layer = [](const char* name, const char* title, const char* signal) {
    return Plot{name, title, signal, {".", ".", "."}, {}, true, false, "spectrum"};
  };
  const auto image = [](const char* name, const char* title, const char* signal, Names axes) {
    return Plot{name, title, signal, std::move(axes), {}, false, false, "image"};
  };
  return {
      series("loss", "The loss at infinite width, and the half-width of its 95% interval", "/limit/loss",
             {"/limit/loss_error"}),
      series("loss", "The loss", "/diagnostics/loss",
             has_test_set ? Names{"/diagnostics/test_loss"} : Names{}),
      series("speed", "The speed, and the departure from balance", "/diagnostics/speed",
             {"/diagnostics/imbalance"}),
      {"accuracy",
       "The share of rows that are given their own class",
       "/classification/accuracy",
       {"/time"},
       has_test_set ? Names{"/classification/test_accuracy"} : Names{},
       false,
       true},
      spectra("/kernels/"),
      spectra("/limit/"),
      image("kernel", "The kernel K; the slider picks the frame", "/kernels/K", {".", ".", "."}),
      by_layer("layer_spectra", "The eigenvalues of K's parts; the sliders pick the frame and the part",
               "/kernels/K_layers_eigenvalues"),
      by_layer("feature_spectra",
               "The eigenvalues of the features' kernels; the sliders pick the frame and the layer",
               "/features/eigenvalues"),
      image("movement", "How far the features have moved: frames against layers", "/features/movement",
            {".", "."}),
      image("density_plus", "Directions of ρ₊, by frame", "/density/plus", {".", "/density/angle"}),
      image("density_minus", "Directions of ρ₋, by frame", "/density/minus", {".", "/density/angle"}),
      {"particles",
       "The latest particles, coloured by outer weight",
       "/latest/outer",
       {"/latest/x", "/latest/y"}},
      {"convergence",
       "A limit's error against the width, with its parts",
       "/limit/levels/error",
       {"/limit/levels/width"},
       {"/limit/levels/scatter", "/limit/levels/bias", "/limit/levels/stepping"},
       true,
       true},
  };
}

// H5Web reads axes_scale_type, and silx axes_scale_types.
std::string style_of(const Plot& plot) {
  const auto word = [](bool is_log) { return is_log ? "\"log\"" : "\"linear\""; };
  const std::vector<const char*> axes(plot.axes.size(), word(plot.is_log_axis));
  return fmt::format(R"({{"signal_scale_type": {0}, "axes_scale_type": [{1}], "axes_scale_types": [{1}]}})",
                     word(plot.is_log_signal), fmt::to_string(fmt::join(axes, ", ")));
}

Names names_of(Names paths) {
  std::ranges::transform(paths, paths.begin(), name_of);
  return paths;
}

void write_title(hid_t file, const std::string& path, const std::string& title) {
  const Id type = hdf5::text_type();
  const Id dataset = hdf5::create_dataset(file, path, type, {});
  const char* letters = title.c_str();
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &letters));
  set_text(dataset, "description", "The plot's title");
}

void write_plot(hid_t file, const Plot& plot, const ScalePaths& scales) {
  const std::string path = "/plots/" + plot.name;
  const Id group = hdf5::create_group(file, path);
  set_text(group, "NX_class", "NXdata");
  set_text(group, "signal", name_of(plot.signal));
  hdf5::set_texts(group, "axes", names_of(plot.axes));
  if (!plot.others.empty()) hdf5::set_texts(group, "auxiliary_signals", names_of(plot.others));
  set_text(group, "SILX_style", style_of(plot));
  write_title(file, path + "/title", plot.title);
  if (!plot.interpretation.empty())
    set_text(Id(H5Dopen2(file, plot.signal.c_str(), H5P_DEFAULT)), "interpretation", plot.interpretation);

  // xarray needs the signal's scales in sight of this group too.
  std::map<std::string, std::string> links;
  for (const Names& targets : {Names{plot.signal}, plot.axes, plot.others, scales.at(plot.signal)}) {
    for (const std::string& target : targets) links[name_of(target)] = target;
  }
  links.erase(".");
  for (const auto& [name, target] : links)
    checked(H5Lcreate_soft(target.c_str(), group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace

std::map<std::string, std::string> plot_titles(const Layout& layout) {
  std::map<std::string, std::string> titles;
  for (const Plot& plot : all_plots(false)) {
    const auto signal = std::ranges::find(layout.datasets(), plot.signal, &Layout::Dataset::path);
    if (signal != layout.datasets().end() && std::ranges::count(layout.shape(*signal), 0) == 0)
      titles.emplace("/plots/" + plot.name + "/title", plot.title);
  }
  return titles;
}

void write_nexus_plots(hid_t file, const ScalePaths& scales) {
  std::vector<Plot> plots = all_plots(scales.contains("/data/test_inputs"));
  std::set<std::string> names;
  std::erase_if(plots, [&](const Plot& plot) {
    return !scales.contains(plot.signal) || !names.insert(plot.name).second;
  });
  for (Plot& plot : plots)
    std::erase_if(plot.others, [&](const std::string& other) { return !scales.contains(other); });
  if (plots.empty()) return;
  set_text(file, "NX_class", "NXroot");
  set_text(file, "default", "plots");
  const Id entry = hdf5::create_group(file, "/plots");
  set_text(entry, "NX_class", "NXentry");
  set_text(entry, "default", plots.front().name);
  for (const Plot& plot : plots) write_plot(file, plot, scales);
  // H5Web draws an image's axes to one scale unless their units differ.
  if (scales.contains("/density/plus"))
    set_text(Id(H5Dopen2(file, scales.at("/density/plus").back().c_str(), H5P_DEFAULT)), "units", "rad");
}

}  // namespace rhoflow
