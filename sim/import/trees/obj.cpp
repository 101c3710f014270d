// Wavefront OBJ. Assimp passes over lines that it cannot read, which would shift every later vertex, so they
// are checked and respelt here first.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"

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
  int known = 0;
  int others = 0;
  for (std::string_view text = source.text(); !text.empty() && known + others < 50;) {
    std::string_view line = take_line(text);
    if (line.empty() || line.starts_with('#')) continue;
    ++(std::ranges::count(keywords, take_word(line)) > 0 ? known : others);
  }
  return known > others ? 0.95 : 0;
}

class Checker {
 public:
  explicit Checker(TreeSource& source) : source_(source) {
    std::string joined;
    for (std::string_view text = source.text(); !text.empty();) {
      std::string_view line = take_line(text);
      ++line_;
      if (line.ends_with('\\') && !line.starts_with('#')) {
        joined.append(line.substr(0, line.size() - 1)) += ' ';
        continue;
      }
      check_line(joined.empty() ? line : trimmed(joined.append(line)));
      joined.clear();
    }
    if (triangles_ == 0)
      source.refuse(
          "it holds no faces, so it is cut short or has only points and lines; export the plant as a mesh");
  }

  const std::string& respelt() const { return respelt_; }
  // What could still bring Assimp down, as a file: all of it, if it has large faces to cut up.
  std::string_view doubtful() const { return has_polygons_ ? respelt_ : unchecked_; }
  const LooseParts& loose_parts() const { return loose_; }
  // m, if a comment gives it.
  std::optional<double> unit() const { return units_.empty() ? std::nullopt : std::optional(units_.front()); }
  // What has been taken off each position, since Assimp's floats cannot hold map coordinates.
  const Vec3& origin() const { return origin_; }

  std::optional<std::string> doubt_of_unit() const {
    if (units_.size() < 2 || source_.options().units != LengthUnit::from_file) return std::nullopt;
    return fmt::format(
        "line {}: the comments name both {} and {} as units, and the first is taken; set tree.units",
        second_unit_line_, name_of_unit(units_[0]), name_of_unit(units_[1]));
  }

  // The format has no count or last line, so these are the only signs.
  std::optional<std::string> doubt() const {
    if (const auto unused = std::ranges::count(is_used_, false); !is_used_.back()) {
      return fmt::format("{} of the file's {} vertices are in no face; check that it is not cut short",
                         unused, is_used_.size());
    }
    if (ends_in_face_ && !source_.text().ends_with('\n'))
      return fmt::format("the last face, on line {}, has no line end; check that the file is not cut short",
                         line_);
    return std::nullopt;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    source_.refuse(
        fmt::format("line {}: {}; the file is cut short or damaged, so export it again", line_, cause));
  }

  void check_line(std::string_view line) {
    ends_in_face_ = false;
    if (line.starts_with('#')) return read_comment(line);
    std::string_view rest = line;
    const std::string_view keyword = take_word(rest);
    if (keyword == "v" || keyword == "vn" || keyword == "vt") {
      check_numbers(keyword, rest.substr(0, rest.find('#')));
    } else if (keyword == "f") {
      check_face(rest.substr(0, rest.find('#')));
    } else if (keyword == "l" || keyword == "p") {
      take_loose_part(keyword == "l", rest.substr(0, rest.find('#')));
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl" || keyword == "mtllib") {
      if (rest.empty()) return;
      for (std::string* text : {&respelt_, &unchecked_})
        text->append(keyword).append(" ").append(rest) += '\n';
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

  // It also keeps the position, for the loose parts.
  double from_origin(double coordinate, int axis) {
    constexpr double step = 100;  // so that a mesh about its own origin keeps it
    if (axis == 0) positions_.emplace_back();
    positions_.back()[axis] = coordinate;
    if (counts_[0] == 0) origin_[axis] = step * std::round(coordinate / step);
    return coordinate - origin_[axis];
  }

  // Such as "-12.5", which needs no respelling.
  static bool is_plain_decimal(std::string_view word) {
    constexpr std::size_t most_digits = 15;
    word.remove_prefix(word.starts_with('-') ? 1 : 0);
    const auto digits =
        std::ranges::count_if(word, [](char letter) { return letter >= '0' && letter <= '9'; });
    const std::size_t point = word.find('.');
    return digits + 1 == std::ssize(word) && word.size() <= most_digits && point > 0 &&
           point < word.size() - 1;
  }

  void check_numbers(std::string_view keyword, std::string_view rest) {
    respelt_ += keyword;
    int count = 0;
    for (; !rest.empty(); ++count) {
      const std::string_view word = take_word(rest);
      const std::optional<double> number = parse_number(word);
      // Exporters write NaN for the normals and UVs of collapsed faces.
      if (!number || (keyword == "v" && !std::isfinite(*number)))
        refuse(fmt::format("{} is not a number", in_quotes(word)));
      double value = std::isfinite(*number) ? *number : 0;
      if (keyword == "v" && count < 3) value = from_origin(value, count);
      // A position may have a colour after it, but Assimp would pass over one with alpha too.
      if (count >= 6) continue;
      if (value == *number && is_plain_decimal(word)) {
        (respelt_ += ' ') += word;
      } else {
        fmt::format_to(std::back_inserter(respelt_), " {}", value);
      }
    }
    // Assimp would divide a position by a fourth number, which is only a weight for curves.
    if (keyword == "v" && count == 4) respelt_.resize(respelt_.rfind(' '));
    if (count < (keyword == "vt" ? 1 : 3) || count == 5)
      refuse(fmt::format("this {} has {} numbers", in_quotes(keyword), count));
    respelt_ += count == 1 ? " 0\n" : "\n";
    ++counts_[keyword == "v" ? 0 : keyword == "vt" ? 1 : 2];
    is_used_.resize(counts_[0]);
    require_mesh_within_limits(source_, 0, counts_[0]);
  }

  // Such as "7", "7/2", "7//3" or "-1/-1/-1". Returns its vertex, from 0.
  int check_corner(std::string_view corner) {
    std::string_view rest = corner;
    int vertex = 0;
    for (int field = 0; field < 3 && !rest.empty(); ++field) {
      const std::string_view digits = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(digits.size() + 1, rest.size()));
      if (digits.empty() && field > 0) continue;
      int index = 0;
      const bool is_whole = std::from_chars(digits.begin(), digits.end(), index).ptr == digits.end();
      if (!is_whole || index == 0 || index > counts_[field] || index < -counts_[field])
        refuse(fmt::format("the corner {} names a vertex, UV or normal that is not above it",
                           in_quotes(corner)));
      if (field == 0) vertex = index > 0 ? index - 1 : counts_[0] + index;
    }
    is_used_[vertex] = true;
    return vertex;
  }

  void take_loose_part(bool is_line, std::string_view rest) {
    for (std::optional<Vec3> last; !rest.empty();) {
      const Vec3 point = positions_[check_corner(take_word(rest))];
      if (!is_line) loose_.points.push_back(point);
      if (is_line && last) loose_.edges.insert(loose_.edges.end(), {*last, point});
      last = point;
    }
  }

  void check_face(std::string_view rest) {
    respelt_ += 'f';
    const auto slashes = std::ranges::count(rest.substr(0, rest.find_first_of(" \t")), '/');
    int corners = 0;
    for (; !rest.empty(); ++corners) {
      const std::string_view corner = take_word(rest);
      if (std::ranges::count(corner, '/') != slashes)
        refuse(fmt::format("the corner {} is unlike the first", in_quotes(corner)));
      check_corner(corner);
      (respelt_ += ' ') += corner;
    }
    if (corners < 3) refuse("a face has fewer than three corners");
    respelt_ += '\n';
    ends_in_face_ = true;
    has_polygons_ = has_polygons_ || corners > 4;
    if (constexpr std::string_view face = "f 1 2 3\n"; !unchecked_.ends_with(face)) unchecked_ += face;
    triangles_ += corners - 2;
    require_mesh_within_limits(source_, triangles_, 0);
  }

  TreeSource& source_;
  std::string respelt_ = "# Assimp refuses a very short file.\n";
  std::string unchecked_ = "# Its names and materials.\nv 0 0 0\nv 1 0 0\nv 0 1 0\n";
  bool has_polygons_ = false;
  int line_ = 0;
  std::array<int, 3> counts_{};  // of positions, UVs and normals so far
  std::vector<bool> is_used_;
  std::vector<Vec3> positions_;
  LooseParts loose_;
  int triangles_ = 0;
  bool ends_in_face_ = false;
  std::vector<double> units_;  // m, each that the comments name
  int second_unit_line_ = 0;
  Vec3 origin_;
};

MeshModel read_model(TreeSource& source) {
  const Checker checked(source);
  MeshModel model = read_with_assimp(source, checked.respelt(), "obj", checked.doubtful());
  for (Vec3& position : model.surface.positions) position += checked.origin();
  if (!checked.loose_parts().empty())
    model.surface.outline.objects.push_back({.name = "Loose", .loose = checked.loose_parts()});
  model.unit = checked.unit().value_or(1);
  model.up = resting_axis(model.surface, UpAxis::y);
  model.up_is_guessed = true;
  // Assimp hangs groups from objects, but the format has no hierarchy.
  for (MeshNode& node : model.nodes) node.parent = -1;
  for (const std::optional<std::string>& doubt : {checked.doubt(), checked.doubt_of_unit()}) {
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
