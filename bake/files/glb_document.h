#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <span>

namespace bough {

// A GLB while it is being put together.
class GlbDocument {
 public:
  using Json = nlohmann::json;
  enum class Target : std::uint16_t { none = 0, vertices = 34962, indices = 34963 };
  enum class Component : std::uint16_t { short_index = 5123, index = 5125, real = 5126 };

  Json json = Json::object();

  // These return the number of what they add.
  int add(const char* list, Json item);
  int add_view(std::span<const std::byte> bytes, Target target = Target::none);
  template <class T>
  int add_accessor(const std::vector<T>& values, std::size_t width, Target target = Target::none,
                   Component component = Component::real) {
    return add_accessor(std::as_bytes(std::span(values)), width, target, component);
  }

  // It is declared as used in any case, like every other.
  void require_extension(const std::string& name) { required_.insert(name); }
  std::string bytes() &&;

 private:
  int add_accessor(std::span<const std::byte> bytes, std::size_t width, Target target, Component component);

  std::string buffer_;
  std::set<std::string> required_;
};

// An empty text is an empty object.
nlohmann::json object_in(const std::string& text);

}  // namespace bough
