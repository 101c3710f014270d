#include "sim/run/point_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "core/in_parallel.h"
#include "core/table_rows.h"
#include "core/text.h"
#include "sim/record/output.h"

namespace bough {
namespace {

// In the fewest digits that read back exactly.
template <class T>
void add_cells(std::string& text, std::initializer_list<T> values) {
  std::array<char, 32> digits{};
  for (const T value : values) {
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value + T{0}).ptr);
    text += ',';
  }
}

std::string rows_of(std::span<const ScatterPoint> points, std::span<const std::string> names, bool with_up,
                    bool with_width) {
  std::string text;
  for (const auto& [position, normal, up, yaw_deg, scale, tree, width_scale, cell] : points) {
    add_cells(text, {position.x, position.y, position.z});
    add_cells(text, {normal.x, normal.y, normal.z, yaw_deg, scale});
    text.append(names[tree]) += ',';
    if (with_up) add_cells(text, {up.x, up.y, up.z});
    if (with_width) add_cells(text, {width_scale});
    text.back() = '\n';
  }
  return text;
}

}  // namespace

void write_point_table(const std::filesystem::path& file, const Experiment& experiment,
                       std::span<const Scattered> scattered) {
  constexpr std::size_t block_rows = 1 << 13;
  const auto any_differs = [&](auto member) {
    return std::ranges::any_of(scattered, [&](const Scattered& set) {
      return std::ranges::count(set.points, ScatterPoint{}.*member, member) < std::ssize(set.points);
    });
  };
  const bool any_leans = any_differs(&ScatterPoint::up);
  const bool any_is_widened = any_differs(&ScatterPoint::width_scale);
  std::ofstream stream(file, std::ios::binary);
  stream << "x,y,z,nx,ny,nz,yaw_deg,scale,tree" << (any_leans ? ",up_x,up_y,up_z" : "")
         << (any_is_widened ? ",width_scale\n" : "\n");
  for (std::size_t n = 0; n < scattered.size(); ++n) {
    std::vector<std::string> names;
    for (const std::string& name : experiment.scatters[n].trees) names.push_back(csv_text(name));
    if (names.empty()) names = {"grass"};
    for (std::span<const ScatterPoint> rest = scattered[n].points; !rest.empty();) {
      std::vector<std::span<const ScatterPoint>> blocks;
      for (; !rest.empty() && blocks.size() < 16; rest = rest.subspan(blocks.back().size()))
        blocks.push_back(rest.first(min(block_rows, rest.size())));
      std::vector<std::string> texts(blocks.size());
      in_parallel(blocks.size(), [&](std::size_t block) {
        texts[block] = rows_of(blocks[block], names, any_leans, any_is_widened);
      });
      for (const std::string& text : texts) stream << text;
    }
  }
  stream.close();
  if (!stream) fail_to_write(file);
}

}  // namespace bough
