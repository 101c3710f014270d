#include "sim/validation/published.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <cmath>
#include <map>
#include <stdexcept>

namespace bough {

std::vector<double> published(std::string_view file, std::string_view key) {
  const std::map<std::string_view, std::string_view> files{
#include "validation.inc"
  };
  const toml::table table = toml::parse(files.at(file));
  const toml::array* list = table.at_path(key).as_array();
  if (list == nullptr)
    throw std::logic_error(fmt::format("data/validation/{}.toml has no list {}", file, key));
  std::vector<double> figures;
  for (const toml::node& item : *list) figures.push_back(item.value_or(std::nan("")));
  return figures;
}

}  // namespace bough
