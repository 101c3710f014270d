#pragma once

// Bough's C++ interface: load an experiment, step it, blow on it, and read its trees and wind. It needs
// C++17. Units are SI, and z is up.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bough {

// Bad input, or a run that diverged. The message is the one that the program would print.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Those that the caller can mend.
class [[gnu::visibility("default")]] BadInput : public Error {
 public:
  using Error::Error;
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

// A tree from memory, which goes wherever a tree file may. Its table lasts as long as any copy of it.
class [[gnu::visibility("default")]] Cylinders {
 public:
  // Here they may come in any order.
  explicit Cylinders(const std::vector<Segment>& segments);

  const std::filesystem::path& path() const { return *path_; }
  operator const std::filesystem::path&() const { return *path_; }

 private:
  std::shared_ptr<const std::filesystem::path> path_;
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

// Is told the part of some work that is done. It may throw, to stop that work.
using Progress = std::function<void(double)>;

// Gives the wind at each of some points, at a time.
using WindFunction = std::function<std::vector<Vector>(const std::vector<Vector>& points, double time)>;

struct Picture {
  int width = 0, height = 0;
  std::vector<unsigned char> rgb;  // row by row, from the top
};

struct TunnelOptions {
  bool spins_up = true;  // if not, the time starts below zero
  bool may_use_gpu = true;
};

// One experiment in motion. Use it from one thread at a time; it runs on a GPU if there is one.
class [[gnu::visibility("default")]] WindTunnel {
 public:
  // `input` is an experiment file or a tree file, and each of `settings` is "section.key=value". It runs the
  // spin-up, so the time is then zero.
  explicit WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings = {});
  WindTunnel(const std::filesystem::path& input, const std::vector<std::string>& settings,
             const TunnelOptions& options);
  WindTunnel(WindTunnel&& other) noexcept;
  WindTunnel& operator=(WindTunnel&& other) noexcept;
  ~WindTunnel();

  // Repairs, and doubts about the experiment.
  std::vector<std::string> warnings() const;

  // Goes on to the step nearest to the sum of all the times given. Only a measured wind ends at run.duration.
  // The motion has the bits of `bough run`, however the time is cut up.
  void advance(double seconds);
  void advance(double seconds, const Progress& progress);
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
  // In x and y, on the sides of the stem that face +x and +y, at a height above its base. Tension is
  // positive.
  Vector strain(std::size_t tree, double height) const;
  // For each segment, its greatest bending stress since time zero, over the wood's strength.
  std::vector<double> peak_stress_ratios(std::size_t tree) const;

  // So far, in order of time. There are none unless [damage] allows them.
  std::vector<TreeFailure> failures() const;

  // m/s, at each of record.probes.
  std::vector<Vector> probe_winds() const;
  // At any points, but within the box if a solver runs. It is zero under the ground.
  std::vector<Vector> wind(const std::vector<Vector>& points) const;

  // Each of these three goes on from the present motion, and takes about as long as a start with no spin-up.
  // The experiment's own wind, with what is given changed from now on.
  void set_wind(std::optional<double> speed, std::optional<double> heading_deg = {},
                std::optional<double> turbulence_intensity = {});
  // A series at wind.reference_height, which follows the profile and goes through the solver as a record
  // does.
  void follow_wind(const std::vector<double>& times, const std::vector<Vector>& velocities,
                   double turbulence_intensity = 0);
  // All that the trees feel, with no solver. In each step it is asked at the middles of their segments.
  void supply_wind(WindFunction wind);

  // N on a segment's far end, until that one's is set again.
  void push(std::size_t tree, std::size_t segment, const Vector& force);

  // The time, the motion, the air, the wind and the pushes. It is for this tunnel alone.
  struct State {
    std::shared_ptr<const void> saved;
  };
  State save() const;
  void restore(const State& state);

  // The physical trees. Each of `settings` is "view.key=value".
  Picture draw(int width, int height, const std::vector<std::string>& settings = {}) const;

 private:
  struct [[gnu::visibility("hidden")]] Parts;
  std::unique_ptr<Parts> parts_;
};

// What the command of the same name prints with --json, and what it warns of.
struct Result {
  std::string json;
  std::vector<std::string> warnings;
};

[[gnu::visibility("default")]] Result inspect(const std::filesystem::path& file,
                                              const std::vector<std::string>& settings = {});

struct Modes : Result {
  // For each tree and mode: the segments' far ends at rest, and how each moves. The largest moves by one.
  std::vector<std::vector<Vector>> ends;
  std::vector<std::vector<std::vector<Vector>>> shapes;
};
[[gnu::visibility("default")]] Modes modes(const std::filesystem::path& input,
                                           const std::vector<std::string>& settings = {}, int count = 10);

[[gnu::visibility("default")]] Result risk(const std::filesystem::path& input,
                                           const std::vector<std::string>& settings = {},
                                           const Progress& progress = {});

// What a game knows of a tree in one frame. That of a stand runs copy by copy.
struct ModelFrame {
  std::string tree;
  double time = 0, dt = 0;   // the time is negative in the spin-up, which starts in a calm
  std::vector<Vector> wind;  // at each of the recording's stations
  Vector weather;            // without its gusts, at the reference height
};

// A cheap model of your own. It gives the displacement of each of the recording's tracked tips.
struct OwnModel {
  std::string name;
  std::function<std::vector<Vector>(const ModelFrame&)> play;
};
[[gnu::visibility("default")]] Result compare(const std::filesystem::path& recording,
                                              const std::vector<std::string>& settings = {},
                                              const std::vector<OwnModel>& models = {});

}  // namespace bough
