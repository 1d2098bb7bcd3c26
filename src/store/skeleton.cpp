#include "store/skeleton.hpp"

#include <cerrno>

#include "rhoflow/run_file.hpp"
#include "store/hdf5.hpp"
#include "store/posix_file.hpp"

namespace rhoflow {
namespace {

using hdf5::checked;
using hdf5::Id;

Id make_space(const std::vector<Index>& shape) {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  return shape.empty() ? H5Screate(H5S_SCALAR)
                       : H5Screate_simple(static_cast<int>(shape.size()), lengths.data(), nullptr);
}

void set_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Id attribute = H5Acreate2(object, name, type, make_space({}), H5P_DEFAULT, H5P_DEFAULT);
  checked(H5Awrite(attribute, type, value));
}

void set_text(hid_t object, const char* name, const std::string& text) {
  const char* letters = text.c_str();
  set_attribute(object, name, hdf5::text_type(), &letters);
}

Id type_of(const Layout::Dataset& dataset) {
  switch (dataset.kind) {
    case Layout::Kind::text:
      return hdf5::text_type();
    case Layout::Kind::fixed_text:
      return hdf5::text_type(dataset.text_length);
    case Layout::Kind::integer:
      return H5Tcopy(H5T_NATIVE_INT64);
    default:
      return H5Tcopy(H5T_NATIVE_DOUBLE);
  }
}

// Without time stamps, equal runs give equal files.
Id timeless(hid_t property_class) {
  Id properties = H5Pcreate(property_class);
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

void create_parents(hid_t file, const std::string& path) {
  for (auto slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const std::string group = path.substr(0, slash);
    if (checked(H5Lexists(file, group.c_str(), H5P_DEFAULT)) > 0) continue;
    const Id created = H5Gcreate2(file, group.c_str(), H5P_DEFAULT, timeless(H5P_GROUP_CREATE), H5P_DEFAULT);
  }
}

// Contiguous and allocated now, so that filling it in later touches no metadata.
std::int64_t create_dataset(hid_t file, const Layout& layout, const Layout::Dataset& dataset) {
  const Id properties = timeless(H5P_DATASET_CREATE);
  if (dataset.kind != Layout::Kind::text) {
    checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
  }
  create_parents(file, dataset.path);
  const Id type = type_of(dataset);
  const Id created = H5Dcreate2(file, dataset.path.c_str(), type, make_space(layout.shape(dataset)),
                                H5P_DEFAULT, properties, H5P_DEFAULT);
  set_text(created, "description", dataset.description);
  if (!dataset.texts.empty()) {
    std::vector<const char*> texts;
    texts.reserve(dataset.texts.size());
    for (const std::string& text : dataset.texts) texts.push_back(text.c_str());
    checked(H5Dwrite(created, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts.data()));
  }
  return static_cast<std::int64_t>(H5Dget_offset(created));
}

}  // namespace

std::map<std::string, std::int64_t> write_skeleton(const std::filesystem::path& path, const Layout& layout) {
  try {
    errno = 0;
    Id file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), hdf5::file_access());
    set_text(file, "format", "rhoflow");
    set_attribute(file, "format_version", H5T_NATIVE_INT, &format_version);
    set_text(file, "creator", "rhoflow " RHOFLOW_VERSION);
    std::map<std::string, std::int64_t> offsets;
    for (const Layout::Dataset& dataset : layout.datasets())
      offsets[dataset.path] = create_dataset(file, layout, dataset);
    checked(H5Fclose(file.release()));
    return offsets;
  } catch (const hdf5::Failure&) {
    throw write_error(path, errno != 0 ? errno : EIO);
  }
}

void skip_hdf5_cleanup() {
  H5dont_atexit();
}

}  // namespace rhoflow
