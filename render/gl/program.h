#pragma once

#include <map>
#include <string>

#include "render/gl/objects.h"

namespace bough::gl {

// A linked shader. A uniform or sampler that it does not have is passed over, since a compiler drops any that
// are unused. Call use() before the rest.
class Program {
 public:
  // A file in render/shaders holds both stages, under VERTEX and FRAGMENT, and may include those there and in
  // bake/shaders. `options` are defined as macros. With `outputs`, there is no fragment stage, and those are
  // fed back. `preface` is code that comes before the file's.
  Program(std::string_view file, const std::vector<std::string>& options,
          std::span<const char* const> outputs, std::string_view preface = {});

  const Program& use() const;
  void set(std::string_view name, std::span<const float> values) const;
  void set(std::string_view name, double value) const { set(name, std::array{static_cast<float>(value)}); }
  void set(std::string_view name, const Vec3& v) const {
    const Vec3f single = v.as<float>();
    set(name, std::array{single.x, single.y, single.z});
  }
  void set(std::string_view name, const Yaw<double>& yaw) const {
    set(name, std::array{static_cast<float>(yaw.cosine), static_cast<float>(yaw.sine)});
  }
  void set(std::string_view name, const Texture& texture) const;

 private:
  struct Slot {
    int location = 0, length = 1;
    unsigned type = 0;
    int unit = 0;  // of a sampler
  };

  void find_slots();

  Name name_{Name::Kind::program};
  std::map<std::string, Slot, std::less<>> slots_;
};

// Compiles each when it is first asked for.
class Programs {
 public:
  // It is then in use.
  const Program& use(std::string_view file, const std::vector<std::string>& options = {},
                     std::span<const char* const> outputs = {});

 private:
  std::map<std::string, Program> programs_;
};

}  // namespace bough::gl
