#include "sim/import/tree_file.h"

#include <fmt/format.h>

#include <array>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/assembly.h"
#include "sim/import/plausibility.h"
#include "sim/import/tree_format.h"

namespace bough {

extern const TreeFormat bough_csv_format, simple_forest_format;

namespace {

// Binary formats belong before text formats, which refuse a file that is not text.
constexpr std::array formats{&bough_csv_format, &simple_forest_format};

[[noreturn]] void refuse_unknown(TreeSource& source) {
  const std::string_view text = trimmed(source.text());
  std::string message = text.empty() ? "the file is empty."
                                     : fmt::format("this is not a known kind of tree file; it begins {}.",
                                                   in_quotes(text.substr(0, text.find('\n'))));
  message += " Give one of these:";
  for (const TreeFormat* format : formats)
    message += fmt::format("\n  {}, with {}", format->name, format->hallmark);
  throw InputError(fmt::format("{}: {}", source.file().string(), message));
}

const TreeFormat& recognise(TreeSource& source) {
  const TreeFormat* likeliest = nullptr;
  double best = 0.5;
  for (const TreeFormat* format : formats) {
    const double resemblance = format->resemblance(source);
    if (resemblance >= 1) return *format;
    if (resemblance <= best) continue;
    best = resemblance;
    likeliest = format;
  }
  if (likeliest == nullptr) refuse_unknown(source);
  return *likeliest;
}

FileFacts facts_of(const std::vector<CylinderRecord>& records) {
  FileFacts facts{.cylinders = static_cast<int>(records.size())};
  Bounds bounds;
  for (const CylinderRecord& record : records) {
    bounds.include(record.shape.start);
    bounds.include(record.shape.end);
    facts.wood_volume +=
        pi * square(record.shape.radius) * record.stated_length.value_or(record.shape.length());
  }
  facts.height = bounds.size().z;
  return facts;
}

}  // namespace

std::string_view TreeSource::text() {
  if (!text_) text_ = read_text(file_, most_tree_file_bytes);
  return *text_;
}

ImportedTree read_tree_file(const std::filesystem::path& file) {
  TreeSource source(file);
  const TreeFormat& format = recognise(source);
  const std::vector<CylinderRecord> records = format.read(source);
  ImportedTree tree{.format = std::string(format.name), .facts = facts_of(records)};
  tree.skeleton = assemble(file, records, tree.repairs);
  tree.warnings = doubts_about(records, tree.skeleton);
  return tree;
}

}  // namespace bough
