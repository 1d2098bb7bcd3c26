// The datasets of an HDF5 file.
#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "rhoflow/errors.hpp"
#include "rhoflow/run_file.hpp"
#include "store/datasets.hpp"
#include "store/hdf5.hpp"
#include "store/posix_file.hpp"
#include "support/limits.hpp"

namespace rhoflow {
namespace {

namespace fs = std::filesystem;
using hdf5::checked;
using hdf5::Id;

Id open_file(const fs::path& path) {
  const hdf5::Quiet quiet;
  const Id access = hdf5::file_access();
  const auto refusal = [&](std::string_view why) {
    return InputError(fmt::format("{}: {}", path.string(), why));
  };
  if (!std::ifstream(path)) throw refusal(std::strerror(errno));
  if (!fs::is_regular_file(path)) throw refusal("not a plain file");
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  if (file >= 0) return file;
  std::string signature(4, '\0');
  std::ifstream(path, std::ios::binary).read(signature.data(), std::ssize(signature));
  throw refusal(signature == "\x89HDF"
                    ? "this HDF5 file is truncated or damaged; if it is a copy, copy it again"
                    : "not an HDF5 file, so not the output of a rhoflow run");
}

std::vector<hsize_t> extent_of(hid_t space) {
  std::vector<hsize_t> lengths(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
  return lengths;
}

// `read(type, buffer)` is H5Dread or H5Aread.
template <class Read>
std::vector<std::string> read_texts(hid_t type, hid_t space, const Read& read) {
  if (H5Tget_class(type) != H5T_STRING) throw hdf5::Failure();
  const auto count = static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(space)));
  const std::size_t length = H5Tget_size(type);
  if (count > max_dimension || length > 1'000'000'000 / std::max<std::size_t>(count, 1))
    throw hdf5::Failure();
  std::vector<std::string> texts;
  if (checked(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    checked(read(type, pointers.data()));
    for (char* pointer : pointers) {
      texts.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
    return texts;
  }
  std::string letters(count * length, '\0');
  checked(read(type, letters.data()));
  for (std::size_t k = 0; k < count; ++k)
    texts.emplace_back(&letters[k * length], strnlen(&letters[k * length], length));
  return texts;
}

std::string text_attribute(hid_t file, const char* name) {
  const Id attribute = H5Aopen(file, name, H5P_DEFAULT);
  const auto read = [&](hid_t type, void* buffer) { return H5Aread(attribute, type, buffer); };
  const auto texts = read_texts(Id(H5Aget_type(attribute)), Id(H5Aget_space(attribute)), read);
  if (texts.size() != 1) throw hdf5::Failure();
  return texts[0];
}

// 0 for a file that is not ours.
int version_of(hid_t file) {
  const hdf5::Quiet quiet;
  try {
    const Id version = H5Aopen(file, "format_version", H5P_DEFAULT);
    if (text_attribute(file, "format") != "rhoflow" ||
        H5Sget_simple_extent_npoints(Id(H5Aget_space(version))) != 1)
      return 0;
    int number = 0;
    checked(H5Aread(version, H5T_NATIVE_INT, &number));
    return number;
  } catch (const hdf5::Failure&) {
    return 0;
  }
}

template <class Work>
auto quietly(const Work& work) {
  const hdf5::Quiet quiet;
  try {
    return work();
  } catch (const hdf5::Failure&) {
    throw Datasets::Unreadable();
  }
}

class Hdf5Datasets : public Datasets {
 public:
  Hdf5Datasets(Id file, fs::path path) : file_(std::move(file)), path_(std::move(path)) {}

  bool has(const std::string& path) override {
    return quietly([&] { return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0; });
  }

  std::string creator() override {
    return quietly([&] { return text_attribute(file_, "creator"); });
  }

  std::vector<std::string> members(const std::string& group) override {
    std::vector<std::string> names;
    const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return 0;
    };
    quietly([&] {
      checked(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names,
                                 H5P_DEFAULT));
    });
    return names;
  }

  std::vector<Index> shape(const std::string& dataset) override {
    const auto lengths = quietly([&] { return extent_of(Id(H5Dget_space(open(dataset)))); });
    return {lengths.begin(), lengths.end()};
  }

  void read(const std::string& dataset, const Box& box, double* values) override {
    const std::vector<hsize_t> firsts(box.firsts.begin(), box.firsts.end()),
        counts(box.counts.begin(), box.counts.end());
    quietly([&] {
      const Id data = open(dataset), space = H5Dget_space(data);
      if (!counts.empty())
        checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, firsts.data(), nullptr, counts.data(), nullptr));
      // Of the same rank as the selection, or HDF5 copies it number by number.
      const Id memory = H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr);
      checked(H5Dread(data, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values));
    });
  }

  std::vector<std::string> texts(const std::string& dataset) override {
    return quietly([&] {
      const Id data = open(dataset);
      return read_texts(Id(H5Dget_type(data)), Id(H5Dget_space(data)), [&](hid_t type, void* buffer) {
        return H5Dread(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
      });
    });
  }

  void save(const fs::path& path) override {
    StagedFile copy(path);
    std::ofstream out(copy.temporary_path(), std::ios::binary);
    out << std::ifstream(path_, std::ios::binary).rdbuf();
    const bool is_whole = out.tellp() == static_cast<std::streamoff>(fs::file_size(path_));
    out.close();
    if (!out || !is_whole) throw write_error(path, errno);
    copy.publish();
  }

 private:
  Id open(const std::string& dataset) const { return H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT); }

  Id file_;
  fs::path path_;
};

}  // namespace

std::shared_ptr<Datasets> open_datasets(const fs::path& path) {
  Id file = open_file(path);
  const int version = version_of(file);
  if (version < 1)
    throw InputError(fmt::format("{}: an HDF5 file, but not one that rhoflow wrote", path.string()));
  if (version > format_version) {
    throw InputError(
        fmt::format("{}: its format version is {}, and this rhoflow reads up to {}; upgrade rhoflow",
                    path.string(), version, format_version));
  }
  return std::make_shared<Hdf5Datasets>(std::move(file), path);
}

}  // namespace rhoflow
