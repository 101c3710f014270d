// The cylinders of the R package aRchi, which counts from 1.

#include <array>

#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"cyl_ID"},
                                                     {"parent_ID"},
                                                     {"startX"},
                                                     {"startY"},
                                                     {"startZ"},
                                                     {"endX"},
                                                     {"endY"},
                                                     {"endZ"},
                                                     {"radius_cyl"},
                                                     {"length", false},
                                                     {"tree_ID", false}});

}  // namespace

extern constinit const TreeFormat archi_format{
    .name = "aRchi",
    .hallmark = "the columns cyl_ID,parent_ID,startX,startY,startZ,endX,endY,endZ,radius_cyl",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = [](TreeSource& source) { return read_measured_cylinders(source, columns, 0); },
    .has_no_end_mark = true};

}  // namespace bough
