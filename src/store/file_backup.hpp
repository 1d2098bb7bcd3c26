#pragma once

#include <filesystem>

namespace rhoflow {

/// Keeps a file's present contents by holding it open. They survive another file being renamed over it, at no
/// cost of a copy.
class FileBackup {
 public:
  explicit FileBackup(std::filesystem::path path);
  FileBackup(const FileBackup&) = delete;
  FileBackup& operator=(const FileBackup&) = delete;
  ~FileBackup();

  /// Puts its bytes back under its name. Throws StorageError, and then changes nothing.
  void restore() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace rhoflow
