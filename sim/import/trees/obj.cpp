// Wavefront OBJ. Assimp is not used: it passes over lines that it cannot read, which would shift every later
// vertex, cuts names at a space, and is slow on faces.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "core/srgb.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/mtl.h"
#include "sim/import/trees/obj_names.h"
#include "sim/import/trees/obj_text.h"
#include "sim/import/trees/polygons.h"

namespace bough {
namespace {

// Old Microsoft compilers print NaN and infinity as "-1.#IND00", "1.#QNAN" or "1.#INF".
bool is_microsofts_nan(std::string_view text, std::size_t mark) {
  return mark != std::string_view::npos && text.substr(0, mark).ends_with("1.") &&
         text.substr(mark + 1).find_first_of("IQS") == 0;
}

std::string_view without_comment(std::string_view line) {
  std::size_t mark = line.find('#');
  while (is_microsofts_nan(line, mark)) mark = line.find('#', mark + 1);
  return line.substr(0, mark);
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
    make_colours_linear();
  }

  // Faces that follow one another under the same names.
  struct Run {
    ObjLabel label;
    int first = 0, end = 0;
  };

  const std::vector<Run>& runs() const { return runs_; }
  // With or without faces.
  const std::vector<std::string>& objects() const { return objects_; }
  // What follows each "mtllib".
  const std::vector<std::string>& libraries() const { return libraries_; }
  // Maya puts its vertices in the group "default", and lists an object's groups after "g".
  bool lists_groups() const { return has_default_group_; }

  Surface surface_of(const Run& run) {
    Surface surface;
    std::vector<Corner> vertices;
    std::vector<Vec3> places;  // of a face's corners
    std::vector<int> own;      // and their vertices
    for (int face = run.first; face < run.end; ++face) {
      places.clear();
      own.clear();
      for (int n = first_corners_[face]; n < first_corners_[face + 1]; ++n) {
        places.push_back(positions_[corners_[n].position]);
        own.push_back(vertex_for(corners_[n], vertices));
      }
      cut_into_triangles(places, own, surface.triangles);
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

  const std::optional<std::string>& doubt_of_statement() const { return doubt_of_statement_; }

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

  // The file has them as they were painted, from 0 to 1 or to 255.
  void make_colours_linear() {
    const float white = brightest_ > 2 ? 255 : 1;
    for (Rgba& colour : colours_) {
      for (float& part : std::span(colour).first<3>())
        part = static_cast<float>(from_srgb(clamp(part / white, 0.0F, 1.0F)));
    }
  }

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
      read_numbers(keyword, without_comment(rest));
    } else if (keyword == "f") {
      read_face(without_comment(rest));
    } else if (keyword == "l" || keyword == "p") {
      take_loose_part(keyword == "l", without_comment(rest));
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl" || keyword == "mtllib") {
      read_name(keyword, printable(rest));
    } else if (!keyword.empty() && keyword != "s") {
      pass_over(keyword, line);
    }
  }

  void read_name(std::string_view keyword, const std::string& name) {
    is_in_run_ = false;
    if (keyword == "g") {
      has_default_group_ = has_default_group_ || name == "default";
      label_.group = name == "default" || name == "(null)" ? "" : name;
    } else if (name.empty()) {
      return;
    } else if (keyword == "o") {
      label_.object = objects_.emplace_back(name);
      label_.group.clear();
    } else if (keyword == "usemtl") {
      label_.material = name;
    } else if (std::ranges::count(libraries_, name) == 0) {
      libraries_.push_back(name);
    }
  }

  // A plain word may be some program's own statement, but anything else is damage.
  void pass_over(std::string_view keyword, std::string_view line) {
    if (is_among(keyword,
                 "vp cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con mg bevel c_interp "
                 "d_interp lod maplib usemap shadow_obj trace_obj ctech stech call csh bsp bzp cdc cdp res"))
      return;
    const std::string cause = fmt::format("{} is no statement of OBJ", in_quotes(line));
    const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter == '_'; };
    if (!std::ranges::all_of(keyword, is_letter)) refuse(cause);
    if (!doubt_of_statement_)
      doubt_of_statement_ = fmt::format(
          "line {}: {}, so such lines are passed over; check that the file is not damaged", line_, cause);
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
      std::optional<double> number = parse_number(word);
      if (!number && is_microsofts_nan(word, word.find('#')))
        number = std::numeric_limits<double>::quiet_NaN();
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
    brightest_ = std::max({brightest_, red, green, blue});
    colours_.resize(positions_.size(), {255, 255, 255, 1});  // white on either scale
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
    if (!std::exchange(is_in_run_, true) && (runs_.empty() || runs_.back().label != label_))
      runs_.push_back({.label = label_, .first = static_cast<int>(first_corners_.size()) - 1});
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
  int line_ = 0;
  std::vector<Vec3> positions_;
  std::vector<bool> is_used_;
  std::vector<int> last_vertices_;  // that each position was given, in whichever surface
  std::vector<Rgba> colours_;       // up to the last position that has one
  float brightest_ = 0;
  std::vector<Uv> uvs_;
  std::vector<Vec3f> normals_;
  std::vector<Corner> corners_;
  std::vector<int> first_corners_{0};  // of each face, and past the last
  std::vector<Run> runs_;
  bool is_in_run_ = false;
  ObjLabel label_;
  std::vector<std::string> objects_, libraries_;
  bool has_default_group_ = false;
  std::optional<std::string> doubt_of_statement_;
  LooseParts loose_;
  int triangles_ = 0;
  bool ends_in_face_ = false;
  std::vector<double> units_;  // m, each that the comments name
  int second_unit_line_ = 0;
  Vec3 origin_;
};

MeshModel assembled(const TreeSource& source, ObjReader& reader) {
  MaterialLibrary library(source);
  for (const std::string& files : reader.libraries()) library.read(files);
  std::vector<ObjLabel> labels;
  labels.reserve(reader.runs().size());
  for (const ObjReader::Run& run : reader.runs()) labels.push_back(run.label);
  const bool names_materials = !labels.back().material.empty();

  MeshScene scene;
  for (const ObjReader::Run& run : reader.runs()) {
    const std::string& name = run.label.material;
    // Some scanners write one material and no "usemtl".
    const int material = !name.empty() ? library.number_of(name) : names_materials ? -1 : library.last();
    scene.primitives.push_back({reader.surface_of(run), material});
  }
  scene.materials = library.materials();
  MeshModel model =
      flattened_by_labels(source, std::move(scene), labels, reader.objects(), reader.lists_groups());
  // The format cannot say, and a leaf with one side would vanish from behind.
  for (Material& material : model.surface.materials) material.is_two_sided = true;
  std::ranges::copy(library.warnings(), std::back_inserter(model.warnings));
  return model;
}

MeshModel read_model(TreeSource& source) {
  ObjReader reader(source);
  MeshModel model = assembled(source, reader);
  for (Vec3& position : model.surface.positions) position += reader.origin();
  if (!reader.loose_parts().empty())
    model.surface.outline.objects.push_back({.name = "Loose", .loose = reader.loose_parts()});
  model.unit = reader.unit().value_or(1);
  model.up = resting_axis(model.surface, UpAxis::y);
  model.up_is_guessed = true;
  for (const std::optional<std::string>& doubt :
       {reader.doubt(), reader.doubt_of_unit(), reader.doubt_of_statement()}) {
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
