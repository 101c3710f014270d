// The cylinders that SimpleForest fits to a laser scan. Its other columns vary and are not needed.

#include <array>

#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"ID"},
                                                     {"parentID"},
                                                     {"startX"},
                                                     {"startY"},
                                                     {"startZ"},
                                                     {"endX"},
                                                     {"endY"},
                                                     {"endZ"},
                                                     {"radius"},
                                                     {"length", false},
                                                     {"treeID", false}});

}  // namespace

extern constinit const TreeFormat simple_forest_format{
    .name = "SimpleForest",
    .hallmark = "the columns ID,parentID,startX,startY,startZ,endX,endY,endZ,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = [](TreeSource& source) { return read_measured_cylinders(source, columns, -1); },
    .has_no_end_mark = true};

}  // namespace bough
