#pragma once

#include <array>
#include <string_view>

#include "sim/land/raster.h"

namespace bough {

// What rasters hold where they have no data.
inline constexpr std::array usual_gap_marks{-9999.0F, -32767.0F, -32768.0F, -99999.0F, -999999.0F};

// From the text of an ESRI ASCII grid, as read_text gives it. Cells with no data hold NaN. Throws an
// InputError that names `file`.
Raster parse_esri_grid(const std::filesystem::path& file, std::string_view text);

}  // namespace bough
