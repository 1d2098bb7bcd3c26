// H5DSattach_scale rewrites a scale's list of datasets for each new one, in records with uninitialised
// padding. Here each list is written once, without padding, so that equal runs give identical files.
#include "store/dimension_scales.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "store/hdf5_writing.hpp"
#include "support/parallel.hpp"

namespace rhoflow {
namespace {

using hdf5::checked;
using hdf5::group_of;
using hdf5::Id;

struct Use {
  std::string dataset;
  std::size_t place;
};

struct Axis {
  Index length = 0;
  std::vector<Use> uses;
};

// xarray takes a variable named "time" for the coordinate of any axis of that name. /kernels/time has
// another length, so beside it the frames' axis is "frame".
std::string shown_name(const Layout& layout, const Layout::Dataset& user, const std::string& axis) {
  const bool clashes =
      axis == "time" && std::ranges::any_of(layout.datasets(), [&](const Layout::Dataset& other) {
        return other.path == group_of(user.path) + axis && other.axes != std::vector{axis};
      });
  return clashes ? "frame" : axis;
}

// Readers look for a scale in its users' own group, and in those above.
std::string scale_path(const std::string& name, const Axis& axis) {
  std::string group = group_of(axis.uses.front().dataset);
  for (const Use& use : axis.uses) {
    while (!use.dataset.starts_with(group)) group = group_of(group.substr(0, group.size() - 1));
  }
  return group + name;
}

std::map<std::string, Axis> axes_of(const Layout& layout) {
  std::map<std::string, Axis> axes;
  for (const Layout::Dataset& dataset : layout.datasets()) {
    for (std::size_t place = 0; place < dataset.axes.size(); ++place) {
      Axis& axis = axes[shown_name(layout, dataset, dataset.axes[place])];
      axis.length = layout.axis(dataset.axes[place]);
      axis.uses.push_back({dataset.path, place});
    }
  }
  return axes;
}

Id create_index(hid_t file, const std::string& path, Index length) {
  Id scale = hdf5::create_dataset(file, path, H5T_NATIVE_INT64, {length});
  hdf5::set_text(scale, "description", "The index along the axis of this name");
  // In pieces, since no rank has room for a number for every particle.
  const Id space = H5Dget_space(scale);
  const Blocks pieces{length, Index{1} << 19};
  for (Index piece = 0; piece < pieces.count(); ++piece) {
    const hsize_t first = pieces.first(piece), count = pieces.length(piece);
    std::vector<std::int64_t> indices(count);
    std::iota(indices.begin(), indices.end(), first);
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    checked(H5Dwrite(scale, H5T_NATIVE_INT64, Id(H5Screate_simple(1, &count, nullptr)), space, H5P_DEFAULT,
                     indices.data()));
  }
  return scale;
}

hobj_ref_t reference_to(hid_t file, const std::string& path) {
  hobj_ref_t reference{};
  checked(H5Rcreate(&reference, file, path.c_str(), H5R_OBJECT, -1));
  return reference;
}

void list_users(hid_t file, hid_t scale, const std::vector<Use>& uses) {
  struct [[gnu::packed]] Record {
    hobj_ref_t dataset;
    std::int32_t dimension;
  };
  const Id type = H5Tcreate(H5T_COMPOUND, sizeof(Record));
  checked(H5Tinsert(type, "dataset", offsetof(Record, dataset), H5T_STD_REF_OBJ));
  checked(H5Tinsert(type, "dimension", offsetof(Record, dimension), H5T_NATIVE_INT32));
  std::vector<Record> records;
  records.reserve(uses.size());
  for (const Use& use : uses)
    records.push_back({reference_to(file, use.dataset), static_cast<std::int32_t>(use.place)});
  hdf5::set_attribute(scale, "REFERENCE_LIST", type, {std::ssize(records)}, records.data());
}

void list_scales(hid_t file, const std::string& dataset, const std::vector<std::string>& scales) {
  std::vector<hobj_ref_t> references(scales.size());
  std::vector<hvl_t> lists(scales.size());
  for (std::size_t place = 0; place < scales.size(); ++place) {
    references[place] = reference_to(file, scales[place]);
    lists[place] = {1, &references[place]};
  }
  hdf5::set_attribute(Id(H5Dopen2(file, dataset.c_str(), H5P_DEFAULT)), "DIMENSION_LIST",
                      Id(H5Tvlen_create(H5T_STD_REF_OBJ)), {std::ssize(lists)}, lists.data());
}

}  // namespace

std::map<std::string, Index> index_scales(const Layout& layout) {
  std::map<std::string, Index> lengths;
  for (const auto& [name, axis] : axes_of(layout)) {
    const std::string path = scale_path(name, axis);
    if (std::ranges::count(axis.uses, path, &Use::dataset) == 0) lengths[path] = axis.length;
  }
  return lengths;
}

ScalePaths write_dimension_scales(hid_t file, const Layout& layout) {
  std::map<std::string, Axis> axes = axes_of(layout);
  ScalePaths paths;
  for (const Layout::Dataset& dataset : layout.datasets()) paths[dataset.path].resize(dataset.axes.size());
  for (auto& [name, axis] : axes) {
    const std::string path = scale_path(name, axis);
    for (const Use& use : axis.uses) paths[use.dataset][use.place] = path;
    const bool exists = std::erase_if(axis.uses, [&](const Use& use) { return use.dataset == path; }) > 0;
    const Id scale =
        exists ? Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT)) : create_index(file, path, axis.length);
    checked(H5DSset_scale(scale, name.c_str()));
    if (!axis.uses.empty()) list_users(file, scale, axis.uses);
  }
  for (const Layout::Dataset& dataset : layout.datasets()) {
    const std::vector<std::string>& scales = paths[dataset.path];
    if (!scales.empty() && scales.front() != dataset.path) list_scales(file, dataset.path, scales);
    if (std::ranges::count(layout.shape(dataset), 0) > 0) paths.erase(dataset.path);
  }
  return paths;
}

}  // namespace rhoflow
