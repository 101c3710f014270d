#include "sim/import/trees/tree_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "core/random.h"
#include "sim/import/trees/assembly.h"
#include "sim/import/trees/tree_format.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"

namespace bough {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

ImportedTree read_file_of(std::string_view bytes) {
  const test::ScratchFolder folder;
  return TreeFile(folder.write("tree.csv", bytes)).tree(0);
}

ImportedTree read_rows(const std::string& rows) {
  return read_file_of("id,parent,x0,y0,z0,x1,y1,z1,radius\n" + rows);
}

template <class Value>
std::vector<Value> each(const ImportedTree& tree, Value Cylinder::* field) {
  std::vector<Value> values;
  for (const Cylinder& cylinder : tree.skeleton) values.push_back(cylinder.*field);
  return values;
}

std::vector<std::string> repairs_of(const ImportedTree& tree) {
  std::vector<std::string> repairs;
  repairs.reserve(tree.repairs.size());
  for (const Repair& repair : tree.repairs)
    repairs.push_back(fmt::format("{} {}", repair.count, repair.kind));
  return repairs;
}

TEST(TreeFile, LeavesASoundTreeAsItIs) {
  const ImportedTree tree = read_file_of(
      "id,parent,x0,y0,z0,x1,y1,z1,radius,stiffness_factor\n"
      "7,-1,500000,6000000,100,500000,6000000,102,0.1,1\n"
      "3,7,500000.125,6000000,101,500001.125,6000000,101,0.02,2.5\n"
      "5,7,500000,6000000,102,500000,6000000,103,0.2,\n");
  EXPECT_EQ(tree.facts.cylinders, 3);
  EXPECT_EQ(tree.facts.height, 3);
  EXPECT_NEAR(tree.facts.wood_volume, pi * (0.02 + 0.0004 + 0.04), 1e-12);
  EXPECT_THAT(each(tree, &Cylinder::parent), ElementsAre(-1, 0, 0));
  EXPECT_THAT(each(tree, &Cylinder::radius), ElementsAre(0.1, 0.02, 0.2));
  EXPECT_THAT(each(tree, &Cylinder::stiffness_factor), ElementsAre(1, 2.5, 1));
  EXPECT_EQ(tree.skeleton[1].start, (Vec3{500000.125, 6000000, 101}));
  EXPECT_THAT(repairs_of(tree), ElementsAre("3 map_coordinates"));
  EXPECT_THAT(tree.warnings, IsEmpty());
}

TEST(TreeFile, ReadsASpreadsheetsExportInOtherUnits) {
  const ImportedTree tree = read_file_of(
      "\ufeffPlot 4;;\r\nRadius (mm);ID;Parent;X0;Y0;Z0;X1;Y1;Z1 "
      "[cm];Note\r\n12,5;1;-1;0;0;0;0;0;150;stem\r\n");
  EXPECT_THAT(each(tree, &Cylinder::radius), ElementsAre(0.0125));
  EXPECT_EQ(tree.facts.height, 1.5);
  EXPECT_THAT(test::refusal_of([] { read_rows(",,yd,yd,yd,yd,yd,yd,in\n0,-1,0,0,0,0,0,9,1\n"); }),
              HasSubstr(R"(in column "x0", the unit "yd" is unknown)"));
}

TEST(TreeFile, ReadsSimpleForestWithItsQuirks) {
  const ImportedTree tree = read_file_of(
      "type, ID, parentID, startX, startY, startZ, endX, endY, endZ, radius, length, FittingType,segmentID\n"
      "cylinder,0,-1,1,2,250,1,2,251,0.1,1, SPHEREFOLLOWING,0\n"
      "cylinder,40,0,1,2,251,1,2,252,0.1,0.5, MEDIAN,0\n"
      "cylinder,41,40,1,2,252,1,2,253,0.1,NA, MEDIAN,0\n");
  EXPECT_THAT(each(tree, &Cylinder::parent), ElementsAre(-1, 0, 1));
  EXPECT_NEAR(tree.facts.wood_volume, pi * 0.01 * 2.5, 1e-12);
  EXPECT_EQ(tree.skeleton[1].length(), 1);
  EXPECT_THAT(tree.warnings, ElementsAre(HasSubstr("in 1 of the rows, first on line 3")));
}

TEST(TreeFile, GivesTheKnownFactsOfRealScans) {
  for (const auto& [name, facts] :
       {std::pair{"scans/rtwig_simpleforest.csv", FileFacts{1149, 3.702, 0.029974}},
        std::pair{"scans/canopyhydro_charlie_brown.csv", FileFacts{463, 6.094, 0.019637}}}) {
    const std::filesystem::path file = test::outside_data(name);
    if (!std::filesystem::exists(file))
      GTEST_SKIP() << file << " is absent: real scans are not part of the checkout";
    const ImportedTree tree = TreeFile(file).tree(0);
    EXPECT_EQ(tree.facts.cylinders, facts.cylinders);
    EXPECT_NEAR(tree.facts.height, facts.height, 5e-4);
    EXPECT_NEAR(tree.facts.wood_volume, facts.wood_volume, 5e-7);
    EXPECT_THAT(tree.repairs, IsEmpty());
  }
}

TEST(TreeRepair, RemovesZeroLengthsEvenAtTheRoot) {
  const ImportedTree tree = read_rows(
      "0,-1,0,0,0,0,0,0,0.1\n1,0,0,0,0,0,0,1,0.1\n2,1,0,0,1,0,0,1,0.1\n3,2,0,0,1,0,0,1,0.1\n4,3,0,0,1,0,0,2,"
      "0.05\n");
  EXPECT_EQ(tree.facts.cylinders, 5);
  EXPECT_THAT(each(tree, &Cylinder::parent), ElementsAre(-1, 0));
  EXPECT_THAT(repairs_of(tree), ElementsAre("3 zero_length"));
  EXPECT_THAT(tree.repairs.front().description, HasSubstr("line 2"));
}

TEST(TreeRepair, FillsZeroRadiiFromTheChildren) {
  const ImportedTree tree =
      read_rows("0,-1,0,0,0,0,0,1,0\n1,0,0,0,1,0,0,2,0.1\n2,0,0,0,1,1,0,2,0.02\n3,1,0,0,2,0,0,3,0\n");
  EXPECT_THAT(each(tree, &Cylinder::radius), ElementsAre(0.1, 0.1, 0.02, 0.02));
  EXPECT_THAT(repairs_of(tree), ElementsAre("2 zero_radius"));
}

TEST(TreeRepair, JoinsLoosePiecesToEachOtherAndTheStem) {
  // The far half of a limb that hangs below the base, the near half, and the stem.
  const ImportedTree tree = read_rows(
      "1,-1,1.1,0,-0.1,2,0,-0.2,0.01\n2,99,0.1,0,0.5,1,0,-0.1,0.02\n3,-1,0,0,0,0,0,1,0.1\n4,3,0,0,1,0,0,4,0."
      "1\n");
  EXPECT_THAT(each(tree, &Cylinder::radius), ElementsAre(0.1, 0.02, 0.01, 0.1));
  EXPECT_THAT(each(tree, &Cylinder::parent), ElementsAre(-1, 0, 1, 0));
  EXPECT_THAT(repairs_of(tree), ElementsAre("1 missing_parent", "1 extra_root", "1 gap"));
}

TEST(TreeRepair, FindsTheRootOfATableThatCountsFromOne) {
  const ImportedTree tree = read_rows("1,0,0,0,0,0,0,1,0.1\n2,1,0,0,1,0,0,2,0.1\n");
  EXPECT_THAT(each(tree, &Cylinder::parent), ElementsAre(-1, 0));
  EXPECT_THAT(repairs_of(tree), ElementsAre("1 missing_root"));
}

TEST(TreeRepair, MakesAValidSkeletonOfRandomlyDamagedTrees) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    std::vector<std::string> rows{"0,-1,0,0,0,0,0,1,0.1\n"};
    std::size_t with_length = 1;
    for (int id = 1; id < 30; ++id) {
      const int parent = random.below(10) == 0 ? 99 : random.below(id + 1) - 1;
      const int length = random.below(4);
      with_length += length > 0 ? 1 : 0;
      const std::string row = fmt::format("{0},{1},{2},0,0,{2},0,{3},{4}\n", id, parent, random.below(5),
                                          length, 0.05 * random.below(3));
      rows.insert(rows.begin() + random.below(id + 1), row);
    }
    const Skeleton tree = read_rows(fmt::format("{}", fmt::join(rows, ""))).skeleton;
    ASSERT_EQ(tree.size(), with_length);
    for (int index = 0; index < std::ssize(tree); ++index) {
      const Cylinder& cylinder = tree[index];
      ASSERT_TRUE(index == 0 ? cylinder.parent == -1 : cylinder.parent >= 0 && cylinder.parent < index)
          << seed;
      ASSERT_GT(cylinder.volume(), 0) << seed;
    }
  }
}

TEST(TreeRepair, OrdersAChainOfAMillionListedFromTheTop) {
  constexpr int count = 1'000'000;
  std::string rows;
  for (int id = count - 1; id >= 0; --id)
    rows += fmt::format("{0},{1},0,0,{0}e-4,0,0,{2}e-4,1\n", id, id - 1, id + 1);
  const ImportedTree tree = read_rows(rows);
  ASSERT_EQ(tree.skeleton.size(), count);
  for (int index = 0; index < count; ++index) ASSERT_EQ(tree.skeleton[index].parent, index - 1);
  EXPECT_THAT(repairs_of(tree), ElementsAre("999999 child_before_parent"));
}

TEST(TreeFile, NamesTheRowOfWhatCannotBeMended) {
  const std::string root = "0,-1,0,0,0,0,0,1,0.1\n";
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {root + root, "tree.csv: line 3: id 0 was already used on line 2"},
      {root + "1,1,0,0,1,0,0,2,0.1\n", "line 3: this cylinder is its own ancestor"},
      {root + "3,1,0,0,1,0,0,2,0.1\n1,2,0,0,1,0,0,2,0.1\n2,1,0,0,1,0,0,2,0.1\n",
       "line 4: this cylinder is its own"},
      {root + "1,0,0,0,1,0,nan,2,0.1\n", R"(line 3, column "y1")"},
      {root + "1,0,0,0,1,0,0,2,-0.1\n", "line 3: the radius is negative"},
      {root + "1,0,0,0,1,0,0,1e200,0.1\n",
       "line 3: a coordinate or the radius is not a number, or is beyond any map"},
      {root + "1,0,0,0,1,0", "line 3: the row ends after 6"},
      {"0,,0,0,0,0,0,1,0.1\n", "-1 for the root"},
      {"0,-1,0,0,0,0,0,0,0.1\n", "every cylinder ends where it starts"},
      {"0,-1,0,0,0,0,0,1,0\n", "every cylinder's radius is zero"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(test::refusal_of([&] { read_rows(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(TreeFile, SaysWhatIsWrongWithAWholeFile) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"\n", "tree.csv: the file is empty"},
      {"time,speed\n0,1\n", R"(not a known kind of tree file; it begins "time,speed")"},
      {"id,parent,x0,y0,z0,x1,y1,z1,diameter\n", R"(no column "radius")"},
      {"id,parent,x0,y0,z0,x1,y1,z1,radius,stiffness_factor\n0,-1,0,0,0,0,0,1,0.1,0\n",
       "line 2: the stiffness factor"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT(test::refusal_of([&] { read_file_of(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(TreeFile, RefusesInputPastItsLimits) {
  std::string rows;
  for (int id = 0; id < most_pieces; ++id) rows += fmt::format("{0},-1,0,0,{0},0,0,{0}.9,0.1\n", id);
  EXPECT_EQ(read_rows(rows).skeleton.size(), most_pieces);
  EXPECT_THAT(test::refusal_of([&] { read_rows(rows + "5000,-1,0,0,0,0,0,1,0.1\n"); }),
              HasSubstr("unconnected pieces"));

  const test::ScratchFolder folder;
  const std::filesystem::path sparse = folder.write("huge.csv", "");
  std::filesystem::resize_file(sparse, most_tree_file_bytes + 1);
  EXPECT_THAT(test::refusal_of([&] { TreeFile{sparse}; }), HasSubstr("limit of 1024 MiB"));
}

TEST(TreeFile, WarnsOfUnlikelyUnitsAxesAndGaps) {
  EXPECT_THAT(read_rows("0,-1,0,0,0,0,0,900,10\n").warnings, ElementsAre(HasSubstr("not in metres")));
  EXPECT_THAT(read_rows("0,-1,0,0,0,0,0,9,10\n").warnings,
              ElementsAre(HasSubstr("radii are in another unit")));
  EXPECT_THAT(read_rows("0,-1,0,0,0,0,9,0,0.1\n").warnings, ElementsAre(HasSubstr("grows along +y")));
  EXPECT_THAT(read_rows("0,-1,0,0,0,0,0,-9,0.1\n").warnings, ElementsAre(HasSubstr("grows along -z")));
  EXPECT_THAT(read_rows("0,-1,0,0,0,0,0,9,0.1\n1,-1,5,0,0,5,0,9,0.1\n").warnings,
              Contains(HasSubstr("only one tree")));
}

}  // namespace
}  // namespace bough
