// Wavefront OBJ. Assimp passes over lines that it cannot read, which would shift every later vertex, and is
// slow on faces. So it is given only the names and the materials.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/polygons.h"

namespace bough {
namespace {

// Each takes what it returns off the front of the text.
std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return trimmed(line);
}

std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const std::string_view word(line.begin(), std::ranges::find_if(line, is_blank));
  line = {std::find_if_not(word.end(), line.end(), is_blank), line.end()};
  return word;
}

double resemblance(TreeSource& source) {
  constexpr auto keywords =
      std::to_array<std::string_view>({"v", "vt", "vn", "f", "o", "g", "s", "mtllib", "usemtl"});
  constexpr int most_lines = 50;
  int known = 0;
  int others = 0;
  for (std::string_view text = source.text(); !text.empty() && known + others < most_lines;) {
    std::string_view line = take_line(text);
    if (line.empty() || line.starts_with('#')) continue;
    ++(std::ranges::count(keywords, take_word(line)) > 0 ? known : others);
  }
  if (known == most_lines) return 1;
  return known > others ? 0.95 : 0;
}

class ObjReader {
 public:
  explicit ObjReader(TreeSource& source) : source_(source) {
    // Memory is not touched until it is used, whereas growing would copy it.
    corners_.reserve(min<std::size_t>(source.text().size() / 8, most_vertices));
    std::string joined;
    for (std::string_view text = source.text(); !text.empty();) {
      std::string_view line = take_line(text);
      ++line_;
      if (line.ends_with('\\') && !line.starts_with('#')) {
        joined.append(line.substr(0, line.size() - 1)) += ' ';
        continue;
      }
      read_line(joined.empty() ? line : trimmed(joined.append(line)));
      joined.clear();
    }
    if (triangles_ == 0)
      source.refuse(
          "it holds no faces, so it is cut short or has only points and lines; export the plant as a mesh");
    last_vertices_.resize(positions_.size());
  }

  // The file with one triangle for each run of faces, whose x is the number of that run.
  const std::string& outline() const { return outline_; }

  // Of the runs that those triangles stand for.
  Surface surface_for(const Surface& stand_ins) {
    Surface surface;
    std::vector<Corner> vertices;
    std::vector<Vec3> places;  // of a face's corners
    std::vector<int> own;      // and their vertices
    for (const Index3& stand_in : stand_ins.triangles) {
      const auto [first, end] = runs_.at(std::lround(stand_ins.positions[stand_in.x].x));
      for (int face = first; face < end; ++face) {
        places.clear();
        own.clear();
        for (int n = first_corners_[face]; n < first_corners_[face + 1]; ++n) {
          places.push_back(positions_[corners_[n].position]);
          own.push_back(vertex_for(corners_[n], vertices));
        }
        cut_into_triangles(places, own, surface.triangles);
      }
    }
    set_vertices(vertices, surface);
    return surface;
  }

  const LooseParts& loose_parts() const { return loose_; }
  // m, if a comment gives it.
  std::optional<double> unit() const { return units_.empty() ? std::nullopt : std::optional(units_.front()); }
  // What has been taken off each position, so that map coordinates do not pass for a float's coarse ones.
  const Vec3& origin() const { return origin_; }

  std::optional<std::string> doubt_of_unit() const {
    if (units_.size() < 2 || source_.options().units != LengthUnit::from_file) return std::nullopt;
    return fmt::format(
        "line {}: the comments name both {} and {} as units, and the first is taken; set tree.units",
        second_unit_line_, name_of_unit(units_[0]), name_of_unit(units_[1]));
  }

  // The format has no count or last line, so these are the only signs.
  std::optional<std::string> doubt() const {
    if (!is_used_.back()) {
      return fmt::format("{} of the file's {} vertices are in no face; check that it is not cut short",
                         std::ranges::count(is_used_, false), is_used_.size());
    }
    if (ends_in_face_ && !source_.text().ends_with('\n'))
      return fmt::format("the last face, on line {}, has no line end; check that the file is not cut short",
                         line_);
    return std::nullopt;
  }

 private:
  struct Corner {
    int position = -1, uv = -1, normal = -1;  // -1 if it has none

    bool operator==(const Corner&) const = default;
  };
  // Faces with no name between them.
  struct Run {
    int first = 0, end = 0;
  };

  int vertex_for(const Corner& corner, std::vector<Corner>& vertices) {
    int& last = last_vertices_[corner.position];
    if (source_.keeps_corners_apart || last >= std::ssize(vertices) || vertices[last] != corner) {
      last = static_cast<int>(vertices.size());
      vertices.push_back(corner);
    }
    return last;
  }

  void set_vertices(std::span<const Corner> vertices, Surface& surface) const {
    const bool has_uvs = std::ranges::any_of(vertices, [](const Corner& corner) { return corner.uv >= 0; });
    surface.positions.resize(vertices.size());
    surface.uv_sets.resize(has_uvs ? 1 : 0);
    surface.colour_sets.resize(colours_.empty() ? 0 : 1);
    surface.pad_attributes();
    for (std::size_t n = 0; n < vertices.size(); ++n) {
      const auto [position, uv, normal] = vertices[n];
      surface.positions[n] = positions_[position] - origin_;
      if (uv >= 0) surface.uv_sets.front()[n] = uvs_[uv];
      if (normal >= 0) surface.normals[n] = normals_[normal];
      if (position < std::ssize(colours_)) surface.colour_sets.front()[n] = colours_[position];
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    source_.refuse(
        fmt::format("line {}: {}; the file is cut short or damaged, so export it again", line_, cause));
  }

  void read_line(std::string_view line) {
    ends_in_face_ = false;
    if (line.starts_with('#')) return read_comment(line);
    std::string_view rest = line;
    const std::string_view keyword = take_word(rest);
    if (keyword == "v" || keyword == "vn" || keyword == "vt") {
      read_numbers(keyword, rest.substr(0, rest.find('#')));
    } else if (keyword == "f") {
      read_face(rest.substr(0, rest.find('#')));
    } else if (keyword == "l" || keyword == "p") {
      take_loose_part(keyword == "l", rest.substr(0, rest.find('#')));
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl" || keyword == "mtllib") {
      if (rest.empty()) return;
      outline_.append(keyword).append(" ").append(rest) += '\n';
      is_in_run_ = false;
    } else if (!keyword.empty() && std::isalpha(static_cast<unsigned char>(keyword.front())) == 0) {
      refuse(fmt::format("{} is no statement of OBJ", in_quotes(line)));
    }
  }

  // Maya writes "# This file uses centimeters as units for non-parametric coordinates."
  void read_comment(std::string_view comment) {
    const Words words = words_of(comment);
    if (std::ranges::count(words, "units") == 0) return;
    for (std::size_t n = 0; n < words.size(); ++n) {
      const std::optional<double> unit = metres_in(words[n]);
      const bool is_former =
          n > 0 && (words[n - 1] == "from" || words[n - 1] == "was" || words[n - 1] == "not");
      const bool is_preposition = words[n] == "in" && n + 1 < words.size();
      if (!unit || is_former || is_preposition || std::ranges::count(units_, *unit) > 0) continue;
      units_.push_back(*unit);
      if (units_.size() == 2) second_unit_line_ = line_;
    }
  }

  void read_numbers(std::string_view keyword, std::string_view rest) {
    std::array<double, 6> values{};  // a position may have a colour after it
    int count = 0;
    for (; !rest.empty(); ++count) {
      const std::string_view word = take_word(rest);
      const std::optional<double> number = parse_number(word);
      // Exporters write NaN for the normals and UVs of collapsed faces.
      if (!number || (keyword == "v" && !std::isfinite(*number)))
        refuse(fmt::format("{} is not a number", in_quotes(word)));
      if (count < std::ssize(values) && std::isfinite(*number)) values[count] = *number;
    }
    if (count < (keyword == "vt" ? 1 : 3) || count == 5)
      refuse(fmt::format("this {} has {} numbers", in_quotes(keyword), count));
    const Vec3 first{values[0], values[1], values[2]};
    if (keyword == "vt")
      return uvs_.push_back({static_cast<float>(first.x), 1 - static_cast<float>(first.y)});
    if (keyword == "vn") return normals_.push_back(first.as<float>());
    add_position(first);
    if (count < 6) return;
    const auto [red, green, blue] = Vec3{values[3], values[4], values[5]}.as<float>();
    colours_.resize(positions_.size(), {1, 1, 1, 1});
    colours_.back() = {red, green, blue, 1};
  }

  void add_position(const Vec3& position) {
    constexpr double step = 100;  // so that a mesh about its own origin keeps it
    for (int axis = 0; positions_.empty() && axis < 3; ++axis)
      origin_[axis] = step * std::round(position[axis] / step);
    positions_.push_back(position);
    is_used_.push_back(false);
    require_mesh_within_limits(source_, 0, static_cast<double>(positions_.size()));
  }

  // Such as "7", "7/2", "7//3" or "-1/-1/-1".
  Corner read_corner(std::string_view corner) {
    const std::array counts{std::ssize(positions_), std::ssize(uvs_), std::ssize(normals_)};
    std::array indices{-1, -1, -1};
    const char* next = corner.begin();
    for (int field = 0; field < 3 && next != corner.end(); ++field) {
      if (field == 0 || *next != '/') {
        int index = 0;
        next = std::from_chars(next, corner.end(), index).ptr;
        const bool is_whole = next == corner.end() || *next == '/';
        if (!is_whole || index == 0 || index > counts[field] || index < -counts[field])
          refuse(fmt::format("the corner {} names a vertex, UV or normal that is not above it",
                             in_quotes(corner)));
        indices[field] = index > 0 ? index - 1 : static_cast<int>(counts[field]) + index;
      }
      if (next != corner.end()) ++next;
    }
    is_used_[indices[0]] = true;
    return {indices[0], indices[1], indices[2]};
  }

  void take_loose_part(bool is_line, std::string_view rest) {
    for (std::optional<Vec3> last; !rest.empty();) {
      const Vec3 point = positions_[read_corner(take_word(rest)).position];
      if (!is_line) loose_.points.push_back(point);
      if (is_line && last) loose_.edges.insert(loose_.edges.end(), {*last, point});
      last = point;
    }
  }

  void read_face(std::string_view rest) {
    if (!std::exchange(is_in_run_, true)) {
      fmt::format_to(std::back_inserter(outline_), "v {} 0 0\nf -1 -1 -1\n", runs_.size());
      runs_.push_back({.first = static_cast<int>(first_corners_.size()) - 1});
    }
    int corners = 0;
    for (std::ptrdiff_t first_slashes = 0; !rest.empty(); ++corners) {
      const std::string_view corner = take_word(rest);
      const auto slashes = std::ranges::count(corner, '/');
      if (corners == 0) first_slashes = slashes;
      if (slashes != first_slashes)
        refuse(fmt::format("the corner {} is unlike the first", in_quotes(corner)));
      corners_.push_back(read_corner(corner));
    }
    if (corners < 3) refuse("a face has fewer than three corners");
    runs_.back().end = static_cast<int>(first_corners_.size());
    first_corners_.push_back(static_cast<int>(corners_.size()));
    ends_in_face_ = true;
    triangles_ += corners - 2;
    require_mesh_within_limits(source_, triangles_, 0);
  }

  TreeSource& source_;
  std::string outline_ = "# Assimp refuses a very short file.\n";
  int line_ = 0;
  std::vector<Vec3> positions_;
  std::vector<bool> is_used_;
  std::vector<int> last_vertices_;  // that each position was given, in whichever surface
  std::vector<Rgba> colours_;       // up to the last position that has one
  std::vector<Uv> uvs_;
  std::vector<Vec3f> normals_;
  std::vector<Corner> corners_;
  std::vector<int> first_corners_{0};  // of each face, and past the last
  std::vector<Run> runs_;
  bool is_in_run_ = false;
  LooseParts loose_;
  int triangles_ = 0;
  bool ends_in_face_ = false;
  std::vector<double> units_;  // m, each that the comments name
  int second_unit_line_ = 0;
  Vec3 origin_;
};

MeshModel read_model(TreeSource& source) {
  ObjReader reader(source);
  MeshModel model = read_with_assimp(source, reader.outline(), "obj",
                                     [&](const Surface& stand_ins) { return reader.surface_for(stand_ins); });
  for (Vec3& position : model.surface.positions) position += reader.origin();
  if (!reader.loose_parts().empty())
    model.surface.outline.objects.push_back({.name = "Loose", .loose = reader.loose_parts()});
  model.unit = reader.unit().value_or(1);
  model.up = resting_axis(model.surface, UpAxis::y);
  model.up_is_guessed = true;
  // Assimp hangs groups from objects, but the format has no hierarchy.
  for (MeshNode& node : model.nodes) node.parent = -1;
  for (const std::optional<std::string>& doubt : {reader.doubt(), reader.doubt_of_unit()}) {
    if (doubt) model.warnings.push_back(*doubt);
  }
  return model;
}

}  // namespace

extern constinit const TreeFormat obj_format{.name = "OBJ",
                                             .hallmark = "lines that start with v and f",
                                             .resemblance = resemblance,
                                             .read_mesh = read_model};

}  // namespace bough
