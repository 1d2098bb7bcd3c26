#pragma once

#include <filesystem>

namespace rhoflow {

/// The exclusive right to write an output file and its checkpoint, which is released if the process dies. It
/// locks a file beside the output, since the output itself is replaced by renaming, and viewers take locks on
/// it.
class WriterLock {
 public:
  /// Creates the folder if need be. Throws InputError if another run holds the lock, or StorageError.
  explicit WriterLock(const std::filesystem::path& output);
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock();

  static bool is_held(const std::filesystem::path& output);

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

/// Where a write to `output` must go: through symbolic links, which renaming would replace. Refuses a path
/// that is taken by anything but a plain file.
std::filesystem::path output_target(const std::filesystem::path& output);

/// Throws InputError if `output` exists and may not be written. A rename over it would ignore its mode.
void refuse_read_only(const std::filesystem::path& output);

}  // namespace rhoflow
