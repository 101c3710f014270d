#include "sim/import/trees/tree_format.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"

namespace bough {

TreeSource::TreeSource(std::filesystem::path file, const ImportOptions& options)
    : file_(std::move(file)), options_(options), bytes_(read_bytes(file_, most_tree_file_bytes)) {}

std::string_view TreeSource::text() {
  if (!text_) text_ = as_text(file_, bytes_);
  return *text_;
}

std::string TreeSource::fault(std::string_view cause) const {
  return fmt::format("{}: {}", file_.string(), cause);
}

void TreeSource::refuse(std::string_view cause) const { throw InputError(fault(cause)); }

void TreeSource::require_within_limit(std::size_t cylinders) const {
  if (cylinders > most_cylinders)
    refuse(fmt::format("it holds more than the limit of {} cylinders; split or thin it", most_cylinders));
}

}  // namespace bough
