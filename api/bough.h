#pragma once

// Bough's C++ interface: load an experiment, step it, and read its trees and wind. It needs C++17.
// Units are SI, and z is up.

#include <cstddef>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace bough {

// Bad input, or a run that diverged. The message is the one that the program would print.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Vector {
  double x = 0, y = 0, z = 0;
};

// A rigid piece of wood, in the world.
struct Segment {
  int parent = -1;  // an earlier segment; -1 for the root
  Vector start, end;
  double radius = 0;
};

// Wood that broke, or roots that gave way.
struct TreeFailure {
  enum class Kind : unsigned char { stem, branch, root };

  std::size_t tree = 0;
  double time = 0;  // negative in the spin-up
  Kind kind = Kind::stem;
  std::size_t segment = 0;  // at whose start it is
  Vector position;          // at rest
  double height = 0;        // of that, above the tree's base
  double mass = 0;          // of all beyond it
};

// One experiment in motion. Use it from one thread at a time; it runs on a GPU if there is one.
class [[gnu::visibility("default")]] WindTunnel {
 public:
  // `input` is an experiment file or a tree file, and each of `settings` is "section.key=value". It runs the
  // spin-up, so the time is then zero.
  explicit WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings = {});
  WindTunnel(WindTunnel&& other) noexcept;
  WindTunnel& operator=(WindTunnel&& other) noexcept;
  ~WindTunnel();

  // Repairs, and doubts about the experiment.
  std::vector<std::string> warnings() const;

  // Goes on to the step nearest to the sum of all the times given. Only a measured wind ends at run.duration.
  void advance(double seconds);
  double time() const;

  // Trees are numbered from 0: first the [[tree]] entries that are not scattered, and then the scattered
  // copies, whose names are NAME/0, NAME/1 and so on. These count the two kinds.
  std::size_t tree_count() const;
  std::size_t copy_count() const;
  std::string name(std::size_t tree) const;
  std::vector<Segment> rest(std::size_t tree) const;
  std::vector<Segment> pose(std::size_t tree) const;  // fallen wood too
  Vector drag(std::size_t tree) const;                // N
  Vector base_moment(std::size_t tree) const;         // N m, less that of the weight at rest
  // For each segment, its greatest bending stress since time zero, over the wood's strength.
  std::vector<double> peak_stress_ratios(std::size_t tree) const;

  // So far, in order of time. There are none unless [damage] allows them.
  std::vector<TreeFailure> failures() const;

  // m/s, at each of record.probes.
  std::vector<Vector> probe_winds() const;

 private:
  struct [[gnu::visibility("hidden")]] Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bough
