#include "sim/import/trees/ply_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/table.h"
#include "core/text.h"

namespace bough {
namespace {

struct Type {
  std::string_view name, sized_name;
  std::size_t bytes;
  double (*from_bits)(std::uint64_t bits);
};

template <class Number, class Bits>
constexpr Type type_of(std::string_view name, std::string_view sized_name) {
  return {name, sized_name, sizeof(Number), [](std::uint64_t bits) {
            return static_cast<double>(std::bit_cast<Number>(static_cast<Bits>(bits)));
          }};
}

constexpr std::array types{type_of<std::int8_t, std::uint8_t>("char", "int8"),
                           type_of<std::uint8_t, std::uint8_t>("uchar", "uint8"),
                           type_of<std::int16_t, std::uint16_t>("short", "int16"),
                           type_of<std::uint16_t, std::uint16_t>("ushort", "uint16"),
                           type_of<std::int32_t, std::uint32_t>("int", "int32"),
                           type_of<std::uint32_t, std::uint32_t>("uint", "uint32"),
                           type_of<float, std::uint32_t>("float", "float32"),
                           type_of<double, std::uint64_t>("double", "float64")};

bool starts_as_ply(std::string_view text) {
  const std::string_view start = text.substr(0, 100);
  return lower_case(trimmed(start.substr(0, start.find_first_of("\r\n")))) == "ply";
}

// A text file may have been saved again in any encoding.
std::string_view content_of(TreeSource& source) {
  const std::string_view bytes = source.bytes();
  return starts_as_ply(bytes) && bytes.substr(0, 200).find("format binary") != std::string_view::npos
             ? bytes
             : source.text();
}

}  // namespace

const PlyProperty* PlyElement::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view wanted : names) {
    const auto found = std::ranges::find(properties, wanted, &PlyProperty::name);
    if (found != properties.end()) return &*found;
  }
  return nullptr;
}

const PlyProperty* PlyElement::scalar(std::initializer_list<std::string_view> names) const {
  const PlyProperty* found = find(names);
  return found != nullptr && !found->count_type ? found : nullptr;
}

bool PlyProperty::is_single_precision() const { return types[type].name == "float"; }

double PlyProperty::full_scale() const {
  if (types[type].sized_name.starts_with("float")) return 1;
  return types[type].name == "ushort" ? 65535 : 255;
}

bool PlyFile::is_one(TreeSource& source) { return starts_as_ply(content_of(source)); }

PlyFile::PlyFile(TreeSource& source) : source_(source), rest_(content_of(source)) {
  Cells words;
  for (int line = 1;; ++line) {
    const std::size_t end = rest_.find('\n');
    if (end == std::string_view::npos)
      source.refuse("the PLY header has no end_header; check that the file was saved whole");
    const std::string text = lower_case(trimmed(rest_.substr(0, end)));
    rest_.remove_prefix(end + 1);
    if (text == "end_header") break;
    if (!text.empty() && RowScanner(text, ' ').read_row(words)) take_header_line(words, line);
  }
  if (encoding_ != "ascii" && encoding_ != "binary_little_endian" && encoding_ != "binary_big_endian")
    source.refuse("the PLY format " + in_quotes(encoding_) +
                  " is unknown; save it as ascii or binary_little_endian");
}

void PlyFile::take_header_line(const Cells& words, int line) {
  const auto refuse = [&] {
    source_.refuse(fmt::format("line {}: this is not a valid line of a PLY header; correct it", line));
  };
  const auto type_named = [&](std::string_view name) {
    const auto* const type =
        std::ranges::find_if(types, [&](const Type& t) { return t.name == name || t.sized_name == name; });
    if (type == types.end()) refuse();
    return static_cast<int>(type - types.begin());
  };
  if (words[0] == "format" && words.size() > 1) encoding_ = words[1];
  if (words[0] == "element") {
    const double count = words.size() == 3 ? parse_number(words[2]).value_or(-1) : -1;
    if (std::isnan(count) || count < 0 || count > 1e15) refuse();
    elements_.push_back({words[1], static_cast<std::size_t>(count)});
  }
  if (words[0] != "property") return;
  const bool is_list = words.size() == 5 && words[1] == "list";
  if (elements_.empty() || (!is_list && words.size() != 3)) refuse();
  elements_.back().properties.push_back({words.back(), type_named(words[words.size() - 2]),
                                         is_list ? std::optional(type_named(words[2])) : std::nullopt});
}

void PlyFile::refuse_item(std::string_view cause) const {
  source_.refuse(fmt::format("{} {} of {}: {}", reading_->name, item_, reading_->count, cause));
}

double PlyFile::next_value(int type) {
  constexpr std::string_view cut_short = "the file ends here; check that it was saved whole";
  if (encoding_ == "ascii") {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (rest_.empty()) refuse_item(cut_short);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\n"));
    rest_.remove_prefix(word.size());
    if (const std::optional<double> value = parse_number(word)) return *value;
    refuse_item(in_quotes(word) + " is not a number; correct it");
  }
  const std::size_t size = types[type].bytes;
  if (rest_.size() < size) refuse_item(cut_short);
  const bool big_endian = encoding_ == "binary_big_endian";
  std::uint64_t bits = 0;
  for (std::size_t n = 0; n < size; ++n)
    bits = 256 * bits + static_cast<unsigned char>(rest_[big_endian ? n : size - 1 - n]);
  rest_.remove_prefix(size);
  return types[type].from_bits(bits);
}

void PlyFile::read_values() {
  constexpr double longest_list = 1e9;
  for (PlyElement& element : elements_) {
    reading_ = &element;
    for (item_ = 0; item_ < element.count && !element.properties.empty(); ++item_) {
      for (PlyProperty& property : element.properties) {
        const double length = property.count_type ? next_value(*property.count_type) : 1;
        if (std::isnan(length) || length < 0 || length > longest_list)
          refuse_item("a list's length is impossible; save the file again");
        for (int n = 0; n < static_cast<int>(length); ++n)
          property.values.push_back(next_value(property.type));
        if (property.count_type) property.list_ends.push_back(property.values.size());
      }
    }
  }
}

const PlyElement* PlyFile::element(std::string_view name) const {
  const auto found = std::ranges::find(elements_, name, &PlyElement::name);
  return found == elements_.end() || found->count == 0 ? nullptr : &*found;
}

}  // namespace bough
