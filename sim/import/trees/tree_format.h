#pragma once

// What the reader of one kind of tree file is given, and what it gives back.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"
#include "sim/import/repair.h"
#include "sim/tree/skeleton.h"

namespace bough {

struct MeshModel;
struct TreeMesh;

inline constexpr int most_cylinders = 4'000'000;
inline constexpr int most_trees_in_a_file = 10'000;
inline constexpr std::size_t most_tree_file_bytes = std::size_t{1} << 30U;

// A cylinder as a file has it, in metres with z up.
struct ListedCylinder {
  int place = 0;  // for messages: see ListedTree::counted_in
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;  // none for a root
  Cylinder shape;                         // its `parent` and `source` are not set
  std::optional<double> stated_length;    // if the file gives one as well as both ends
};

// One tree as its file lists it. Links and sizes are checked afterwards.
struct ListedTree {
  std::vector<ListedCylinder> cylinders;  // at least one, unless it has a fault
  std::string counted_in = "line";        // the words before a cylinder's place, such as "line 3, node"
  bool is_alternative = false;            // a further fit of a tree that is listed before it
  bool is_as_meant = false;               // a mesh's or a repaired tree: its gaps and radii are no faults
  std::vector<Repair> repairs;            // that the reader had to make
  std::vector<std::string> warnings;
  std::shared_ptr<const TreeMesh> mesh;  // if the file has one; bound to `cylinders` by their order
  std::string fault;  // the message of an InputError that concerns this tree alone, if there is one
};

class TreeSource {
 public:
  TreeSource(std::filesystem::path file, ImportOptions options);

  const std::filesystem::path& file() const { return file_; }
  const ImportOptions& options() const { return options_; }
  std::string_view bytes() const { return bytes_; }
  // Refuses a file that is not text, so binary formats must look first.
  std::string_view text();

  // Other files that went into it, such as a glTF's buffers.
  const std::vector<std::filesystem::path>& companions() const { return companions_; }
  void note_companion(const std::filesystem::path& file) const { companions_.push_back(file); }

  // A message that names the file, and the same as an InputError.
  std::string fault(std::string_view cause) const;
  [[noreturn]] void refuse(std::string_view cause) const;
  // Call before making room for so many.
  void require_within_limit(std::size_t cylinders) const;

  // Whether an OBJ has a vertex for each corner of each face, so that two poses of one mesh pair off whatever
  // their normals. It is quicker to read if corners that are alike share one.
  bool keeps_corners_apart = false;

 private:
  std::filesystem::path file_;
  ImportOptions options_;
  std::string bytes_;
  std::optional<std::string> text_;
  mutable std::vector<std::filesystem::path> companions_;
};

// To add a format, define one of these in a file of its own and add it to the table in tree_file.cpp.
struct TreeFormat {
  std::string_view name;
  std::string_view hallmark;  // what marks such a file, for a user whose file is only like one
  // From 0 to 1, which is certain and ends the search. The best above a half reads the file.
  double (*resemblance)(TreeSource& source);
  // At least one tree. It applies the source's options.
  std::vector<ListedTree> (*read)(TreeSource& source) = nullptr;
  // For a mesh, in place of that.
  MeshModel (*read_mesh)(TreeSource& source) = nullptr;
  bool has_no_end_mark = false;  // so that a file which was cut short may still read
};

enum class TrialEnd : std::uint8_t { survived, crashed, timed_out };

// Does some work in a copy of this process and throws the result away, to learn whether it is safe to do
// here. Work that throws has survived, unless for want of memory. So has work that could not be tried, for
// want of a process.
TrialEnd try_in_a_copy(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes);

// Refuses a file whose reading fails that trial. It is for libraries that trust a file's counts and nesting.
void require_survivable(const TreeSource& source, const std::function<void()>& read);

}  // namespace bough
