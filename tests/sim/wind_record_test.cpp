#include <fmt/format.h>

#include "core/random.h"
#include "sim/import/wind/measured_wind.h"
#include "sim/import/wind/timestamp.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"
#include "tests/support/winds.h"

namespace bough {
namespace {

using test::read_wind;
using test::wind_refusal;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr std::string_view toa5_header =
    "\"TOA5\",\"mast\",\"CR3000\"\r\n\"TIMESTAMP\",\"RECORD\",\"Ux\",\"Uy\",\"Uz\",\"Ts\"\r\n"
    "\"TS\",\"RN\",\"m/s\",\"m/s\",\"m/s\",\"C\"\r\n\"\",\"\",\"Smp\",\"Smp\",\"Smp\",\"Smp\"\r\n";

bool recognised(std::string_view text) {
  const test::ScratchFolder folder;
  return looks_like_measured_wind(folder.write("file", text));
}

std::vector<std::pair<std::string, int>> repairs_of(const MeasuredWind& record) {
  std::vector<std::pair<std::string, int>> repairs(record.repairs.size());
  std::ranges::transform(record.repairs, repairs.begin(),
                         [](const Repair& r) { return std::pair(r.kind, r.count); });
  return repairs;
}

std::vector<double> along(const MeasuredWind& record) {
  std::vector<double> speeds(record.velocities.size());
  std::ranges::transform(record.velocities, speeds.begin(), &Vec3::x);
  return speeds;
}

// A record whose speed is the number of its row, from 1.
std::string with_times(const std::vector<std::string_view>& times, std::string_view heading = "time") {
  std::string text = fmt::format("{};speed\n", heading);
  for (std::size_t n = 0; n < times.size(); ++n) text += fmt::format("{};{}\n", times[n], n + 1);
  return text;
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(MeasuredWind, TablesAsPeopleSaveThemGiveTheSameWind) {
  const std::string plain = "time,u,v,w\n0,1.5,-2,0.25\n0.5,3,4.125,0\n";
  for (const std::string& text : std::vector<std::string>{
           plain, "\xef\xbb\xbf" + plain, as_utf16(plain), "Wind speed at the mast\n\n" + plain, "# " + plain,
           "time;u;v;w\r\n0;1,5;-2;0,25\r\n\r\n;;;\r\n0,5;3;4,125;0\r\n",
           "W\tT\tTIME\tV\tU\n0.25\t20\t0\t-2\t1.5\n0\t19\t0.5\t4.125\t3",
           "t [s]  u [m/s]  v [m/s]  w [m/s]\n0 1.5 -2 0.25\n0.5 3 4.125 0\n",
           "\"time\",\"u\",\"v\",\"w\"\n\"1\",0,1.5,-2,0.25\n\"2\",0.5,3,4.125,0\n",
           "time_ms,U_x,U_y,U_z\n0,\"1,5\",-2,\"0,25\"\n500,3,\"4,125\",0\n",
           "Time,Vx,Vy,Vz\ns,cm/s,cm/s,cm/s\n0,150,-200,25\n0.5,300,412.5,0\n",
           "seconds,wind_x,wind_y,wind_z,u_star,V_batt\n0,1.5,-2,0.25,1,12\n0.5,3,4.125,0,1,12\n",
           "time,u,v,w\n0.5,3,4.125,0\n0,1.5,-2,0.25\n",
           std::string(toa5_header) +
               "\"2012-06-07 12:45:00\",1,1.5,-2,0.25,27\r\n\"2012-06-07 12:45:00.5\",2,3,4.125,0,26\r\n"}) {
    SCOPED_TRACE(text);
    EXPECT_TRUE(recognised(text));
    const MeasuredWind record = read_wind(text);
    ASSERT_THAT(record.times, ElementsAre(0, 0.5));
    EXPECT_LT(norm(record.velocities[0] - Vec3{1.5, -2, 0.25}), 1e-12);
    EXPECT_LT(norm(record.velocities[1] - Vec3{3, 4.125, 0}), 1e-12);
    EXPECT_THAT(record.warnings, IsEmpty());
  }
}

TEST(MeasuredWind, UnitsComeFromTheNameOrItsBracketsOrAKey) {
  for (const auto& [name, size] : std::vector<std::pair<std::string, double>>{{"Wind Speed (km/h)", 1 / 3.6},
                                                                              {"wind_speed_kmh", 1 / 3.6},
                                                                              {"speed km/h", 1 / 3.6},
                                                                              {"WSPD [kt]", 0.514444},
                                                                              {"WS_mph_Avg", 0.44704},
                                                                              {"WindSpeed (10 m) (m s-1)", 1},
                                                                              {"WS_ms_S_WVT", 1},
                                                                              {"velocity", 1}}) {
    EXPECT_NEAR(read_wind(fmt::format("time,{}\n0,10\n1,10\n", name)).velocities[0].x, 10 * size, 1e-5)
        << name;
  }
  EXPECT_EQ(read_wind("time,speed (m/s)\n0,36\n1,0\n", {.speed_units = SpeedUnit::km_per_h}).velocities[0].x,
            10);
  EXPECT_THAT(read_wind("time,speed\n0,1\n1,1\n").assumptions, Contains(HasSubstr("m/s")));
  EXPECT_THAT(wind_refusal("time,speed (Beaufort)\n0,1\n1,1\n"),
              AllOf(HasSubstr("Beaufort"), HasSubstr("wind.speed_units")));
}

TEST(MeasuredWind, ADirectionIsWhereTheWindComesFrom) {
  for (const char* text :
       {"time,speed,direction\n0,2,0\n1,2,90\n2,0,\n", "time,U,WD (rad)\n0,2,0\n1,2,1.5707963268\n2,0,3\n",
        "time,speed,direction to\n0,2,180\n1,2,270\n2,0,\n",
        "time,ws_max,ws,wind_dir\n0,9,2,N\n1,9,2,E\n2,9,calm,calm\n"}) {
    const MeasuredWind record = read_wind(text);
    ASSERT_EQ(record.times.size(), 3) << text;
    EXPECT_LT(norm(record.velocities[0] - Vec3{0, -2, 0}), 1e-9);
    EXPECT_LT(norm(record.velocities[1] - Vec3{-2, 0, 0}), 1e-9);
    EXPECT_NEAR(facts_of(record).bearing_deg(), 45, 1e-6);
    EXPECT_THAT(record.assumptions, Contains(HasSubstr("clockwise from north")));
  }
  EXPECT_NEAR(facts_of(read_wind("time,speed,dir\n0,2,350\n1,2,20\n")).bearing_deg(), 5, 1e-9);
  EXPECT_THAT(read_wind("time,speed,dir\n0,2,1.1\n1,2,3.1\n").warnings, Contains(HasSubstr("radians")));
}

TEST(MeasuredWind, KeysPickAmongAnemometers) {
  const std::string two = "time,Ux_1,Uy_1,Ux_2,Uy_2,Uz_2,cup\n0,1,2,3,4,5,6\n1,1,2,3,4,5,6\n";
  EXPECT_EQ(read_wind(two).velocities[0], (Vec3{1, 2, 0}));
  EXPECT_THAT(read_wind(two).warnings, ElementsAre(AllOf(HasSubstr("Ux_2"), HasSubstr("wind.u_column"))));
  EXPECT_EQ(read_wind(two, {.u_column = "ux_2"}).velocities[0], (Vec3{3, 4, 5}));
  EXPECT_EQ(read_wind(two, {.speed_column = "cup"}).velocities[0], (Vec3{6, 0, 0}));
  EXPECT_EQ(read_wind("0 7 8\n1 7 8\n", {.time_column = "1", .u_column = "3", .v_column = "2"}).velocities[0],
            (Vec3{8, 7, 0}));
  EXPECT_THAT(wind_refusal(two, {.u_column = "Ux_3"}),
              AllOf(HasSubstr("no such column"), HasSubstr("\"Ux_2\"")));
}

TEST(MeasuredWind, EverySpellingOfTimeCrossesMidnightAlike) {
  for (const std::vector<std::string_view>& times : std::vector<std::vector<std::string_view>>{
           {"2011-12-31 23:59:59.5", "2012-01-01 00:00:00", "2012-01-01 00:00:00.500000000000"},
           {"2011-12-31T23:59:59.5Z", "2012-01-01T01:00:00+01:00", "2011-12-31T17:00:00.5-0700"},
           {"2011/12/31 23:59:59,5", "2011/12/31 24:00:00", "2012/1/1 0:00:00,5"},
           {"20111231T235959.5", "20120101T000000", "20120101T000000.5"},
           {"20111231235959.5", "20120101000000", "20120101000000.5"},
           {"31/12/2011 23:59:59.5", "01/01/2012", "01/01/2012 00:00:00.5"},
           {"12/31/11 11:59:59.5 PM", "1/1/12 12:00:00 AM", "1/1/12 12:00:00.5 AM"},
           {"01.02.2012 23:59:59,5", "02.02.2012 00:00", "02.02.2012 00:00:00,5"},
           {"01/02/2012 23:59:59.5", "02/02/2012 00:00", "02/02/2012 00:00:00.5"},
           {"01/02/2012 23:59:59.5", "01/03/2012 00:00", "01/03/2012 00:00:00.5"},
           {"28-Feb-2012 23:59:59.5", "Wed, 29 Feb 2012 00:00:00 GMT", "February 29, 2012 00:00:00.5"},
           {"23:59:59.5", "00:00:00", "00:00:00.5"},
           {"59:59.5", "00:00.0", "00:00.5"},
           {"86399.5", "0", "0.5"},
           {"1325375999.5", "1325376000", "1325376000.5"},
           {"1325375999500", "1325376000000", "1325376000500"},
           {"40908.99999421296", "40909", "40909.00000578704"}}) {
    EXPECT_THAT(read_wind(with_times(times)).times, ElementsAre(0, 0.5, 1)) << times[0];
  }
  EXPECT_THAT(read_wind("Date,Time,speed\n13/01/2012,23:59,1\n14/01/2012,00:01,1\n").times,
              ElementsAre(0, 120));
  EXPECT_THAT(read_wind("Date,Time,speed\n20120113,2359,1\n20120114,0001,1\n").times, ElementsAre(0, 120));
  EXPECT_THAT(read_wind(with_times({"0", "2"}, "Time (min)")).times, ElementsAre(0, 120));
  EXPECT_THAT(read_wind("u,v\n1,2\n,\n1,2\n1,2\n", {.sample_rate = 4}).times, ElementsAre(0, 0.5, 0.75));
  for (const char* wrong :
       {"2012-02-30 12:00", "2012-06-07 12:61", "13/13/2012", "noon", "13:00 PM", "12:00+25", ""})
    EXPECT_FALSE(parse_timestamp(wrong)) << wrong;
}

TEST(MeasuredWind, AWeatherServicesDatesCrossMidnightAlike) {
  for (const std::vector<std::string_view>& times : std::vector<std::vector<std::string_view>>{
           {"2020031423", "2020031424", "2020031501"},
           {"2020031423", "2020031500", "2020031501"},
           {"202003142300", "202003142400", "202003150100"},
           {"20200314:2310", "20200315:0010", "20200315:0110"},
           {"2020031423.0", "2,020,031,424", "2.020031501e9"},
           {"43904.958333333", "43905", "43905.041666667"},
           {"2020031423:00", "2020031500:00", "2020031501:00"},
           {"03/14/2020 23:00", "03/14/2020 24:00", "03/15/2020 01:00"},
           {"2020-074 23:00:00:000", "2020-075 00:00:00:000", "2020-075 01:00:00:000"},
           {"14 Mar 2020 23:00", "15. Mar 2020 00:00", "Mar 15 2020 1:00 am"},
           {"1995-01-31 23:00", "2007-02-01 00:00", "2007-02-01 01:00"},
           {"1996-02-28 23:00", "1996-02-28 24:00", "1981-03-01 01:00"},
           {"1995-01-31 23:00", "1995-02-01 00:00", "1988-02-01 01:00"}}) {
    EXPECT_THAT(read_wind(with_times(times)).times, ElementsAre(0, 3600, 7200)) << times[1];
  }
  EXPECT_THAT(read_wind(with_times({"20200228", "20200229", "20200301"}, "date")).times,
              ElementsAre(0, 86400, 172800));
  EXPECT_THAT(read_wind(with_times({"20120607", "20120657"}, "time (ms)")).times, ElementsAre(0, 0.05));
  EXPECT_EQ(read_wind(with_times({"2019-01-30", "2020-02-01"})).duration(), 367 * 86400);
}

TEST(MeasuredWind, ACodeIsMissingInAnyColumnButATrueValueStays) {
  for (const char* code : {"-99", "-9", "-1", "-999", "-9999.0", "990", "999", "VRB", ""}) {
    const MeasuredWind record = read_wind(fmt::format("time,speed,dir\n0,1,{0}\n1,2,250\n2,3,{0}\n", code));
    EXPECT_NEAR(facts_of(record).bearing_deg(), 250, 1e-9) << code;
    EXPECT_NEAR(facts_of(record).mean_speed, 2, 1e-9) << code;
    EXPECT_THAT(repairs_of(record), ElementsAre(Pair("missing_direction", 2))) << code;
  }
  EXPECT_NEAR(facts_of(read_wind("time,speed,dir\n0,1,-99\n1,1,-101\n")).bearing_deg(), 260, 1e-9);
  const auto kept = [](std::string_view name, int usual, std::string_view odd) {
    return read_wind(fmt::format("time,{0}\n0,{1}\n1,{2}\n2,{1}\n", name, usual, odd)).times.size() == 3;
  };
  EXPECT_FALSE(kept("speed (0.1 m/s)", 80, "999"));
  EXPECT_TRUE(kept("speed (0.1 m/s)", 80, "99"));
  EXPECT_FALSE(kept("speed (knots)", 12, "99.9"));
  EXPECT_TRUE(kept("speed (km/h)", 80, "99"));
  EXPECT_FALSE(kept("u (cm/s)", 300, "-6999"));
  EXPECT_FALSE(kept("u", 3, "-99"));
  EXPECT_TRUE(kept("u", 3, "-9"));
  EXPECT_THAT(read_wind(with_times({"0", "-9999", "2"})).times, ElementsAre(0, 2));
}

TEST(MeasuredWind, NotesBelowTheTableAreNoRows) {
  for (const char* notes : {"\nspeed: the mean, by a cup\n(c) 2001-2021", "Mean,1.5\n", "(2 rows)\n\n",
                            "Made on 14 March 2020"}) {
    const MeasuredWind record = read_wind(fmt::format("time,speed\n0,1\n1,2\n{}", notes));
    EXPECT_THAT(along(record), ElementsAre(1, 2)) << notes;
    EXPECT_THAT(record.warnings, IsEmpty()) << notes;
  }
}

TEST(MeasuredWind, DatesThatCannotBeSettledAreRefused) {
  const std::string text = with_times({"01/02/2012 12:00", "03/02/2012 12:00"});
  EXPECT_THAT(wind_refusal(text),
              AllOf(HasSubstr("line 3"), HasSubstr("ambiguous"), HasSubstr("wind.date_order")));
  EXPECT_EQ(read_wind(text, {.date_order = DateOrder::day_first}).duration(), 2 * 86400);
  EXPECT_EQ(read_wind(text, {.date_order = DateOrder::month_first}).duration(), 60 * 86400);
}

TEST(MeasuredWind, MissingValuesAndGapsAreReported) {
  const MeasuredWind record = read_wind(
      "time,u,v\n0,1,0\n1,NAN,0\n2,-9999,0\n3,2,\n4,3,0\n5,7999,0\n6,-99.9,0\n7,#N/"
      "A,0\n8,4,0\n,9,9\n20,5,0\n21,6,0\n");
  EXPECT_THAT(record.times, ElementsAre(0, 4, 8, 20, 21));
  EXPECT_THAT(along(record), ElementsAre(1, 3, 4, 5, 6));
  EXPECT_THAT(repairs_of(record), ElementsAre(Pair("no_time", 1), Pair("missing_value", 6), Pair("gap", 1)));
  EXPECT_EQ(long_gap_between(record, 0, 21).value_or(MeasuredWind::Gap{}).length, 12);
  EXPECT_FALSE(long_gap_between(record, 20, 21));
  EXPECT_THAT(read_wind("time,u,v,w\n0,1,0,NAN\n1,1,0,NAN\n").warnings,
              ElementsAre(HasSubstr("\"w\" has no values")));
}

TEST(MeasuredWind, FaultyClocksAreMended) {
  const MeasuredWind swapped = read_wind(with_times({"0", "2", "1", "3", "3", "4", "5", "6"}));
  EXPECT_THAT(along(swapped), ElementsAre(1, 3, 2, 4, 6, 7, 8));
  EXPECT_THAT(repairs_of(swapped), ElementsAre(Pair("repeated_time", 1), Pair("backward_time", 1)));

  const MeasuredWind set_back = read_wind(with_times({"0", "1", "2", "3", "1.7", "2.7", "3.7", "4.7"}));
  EXPECT_THAT(along(set_back), ElementsAre(1, 2, 3, 4, 7, 8));

  const MeasuredWind coarse = read_wind(with_times({"7", "8", "8", "8", "8", "9", "9"}));
  EXPECT_THAT(coarse.times, ElementsAre(0, 0.25, 0.5, 0.75, 1, 1.25, 1.5));
  EXPECT_THAT(repairs_of(coarse), ElementsAre(Pair("coarse_time", 7)));

  const std::string rows = "\"2012-06-07 12:45:00\",1,1,0,0,27\r\n";
  const std::string later = "\"2012-06-07 12:45:01\",2,2,0,0,27\r\n";
  const MeasuredWind joined = read_wind(fmt::format("{0}{1}{0}{1}{2}", toa5_header, rows, later));
  EXPECT_THAT(along(joined), ElementsAre(1, 2));
  EXPECT_THAT(repairs_of(joined), ElementsAre(Pair("repeated_header", 4), Pair("repeated_time", 1)));
}

TEST(MeasuredWind, BadFilesAreRefusedWithTheirCause) {
  EXPECT_THAT(wind_refusal(""), HasSubstr("mast.csv: the file is empty"));
  EXPECT_THAT(wind_refusal("time,u,v\n"), HasSubstr("no rows follow the header"));
  EXPECT_THAT(wind_refusal("time,u,v\n0,1,2\n"), HasSubstr("at least two"));
  EXPECT_THAT(wind_refusal("id,parent,radius\n0,-1,1\n"), HasSubstr("not a wind record"));
  EXPECT_THAT(wind_refusal("\"TOB1\",\"mast\"\r\n\x01\x02"), HasSubstr("Convert it to TOA5"));
  EXPECT_THAT(wind_refusal("\x89PNG\r\n\x1a\n\x01"), HasSubstr("binary"));
  EXPECT_THAT(wind_refusal("u,v\n1,2\n3,4\n"), HasSubstr("wind.sample_rate"));
  EXPECT_THAT(wind_refusal("time,u,v\n0,1,2\n1,x,2\n2,1,2\n"),
              AllOf(HasSubstr("line 3"), HasSubstr("\"x\" is not a number")));
  EXPECT_THAT(wind_refusal("time,u,v\n0,1,2\n1,1\n2,1,2\n"),
              HasSubstr("line 3: the row ends after 2 of the header's 3"));
  EXPECT_THAT(wind_refusal("time,u,v\n0,1,5,2,5\n1,1,5,2,5\n"), HasSubstr("decimal comma"));
  EXPECT_THAT(wind_refusal("time,u,v\n0,NAN,2\n1,NAN,2\n"), HasSubstr("have no value"));
  EXPECT_THAT(wind_refusal(with_times({"0", "1", "mean", "3"})), HasSubstr("line 4"));
  EXPECT_THAT(wind_refusal(with_times({"5", "5", "5"})), HasSubstr("the same time"));
  EXPECT_THAT(wind_refusal(with_times({"5", "3", "6", "2", "7", "1", "8", "0", "9", "4", "11", "10"}, "T")),
              HasSubstr("no clock"));
  std::string seconds_alone = "minute,sec,speed\n";
  for (int n = 0; n < 300; ++n) seconds_alone += fmt::format("{},{},1\n", n / 60, n % 60);
  EXPECT_THAT(wind_refusal(seconds_alone), AllOf(HasSubstr("line 62"), HasSubstr("only a part")));
  EXPECT_THAT(wind_refusal("time,u,v" + std::string(most_wind_rows + 1, '\n')), HasSubstr("the limit is"));
}

TEST(MeasuredWind, OtherFilesAreNotTakenForOne) {
  for (const char* text :
       {"id,parent,x0,y0,z0,x1,y1,z1,radius\n0,-1,0,0,0,0,0,1,0.1\n", "x,y,z,radius,u,v\n0,0,0,1,0,0\n",
        "length,axis_direction\n1,0\n", "z,U\n1,0.5\n", "CODE:\tFORM-A\nU\tV\t+\t?\nU\tU\t<\t1\n",
        "CODE:\tFORM-A\nMTG:\nTOPO\tDate\tU\tV\n/P1\t1/2/99\t1\t2\n", "",
        "# a wind tree\nv 0 0 0\nv 1 0 0\nf 1 2 1\n", "wind speed notes\nnone yet\n",
        "ply\nformat ascii 1.0\nelement vertex 1\nproperty float u\nproperty float v\nend_header\n0 0 0\n"}) {
    EXPECT_FALSE(recognised(text)) << text;
  }
}

// Wherever a logger's file is cut, what is read is a part of what was written.
TEST(MeasuredWind, ACutFileIsNeverMisread) {
  std::string text(toa5_header);
  for (int n = 0; n < 4; ++n)
    text += fmt::format("\"2012-06-07 12:45:0{0}.25\",{0},1{0}.75,-2.5,0.125,27.5\r\n", n);
  const MeasuredWind whole = read_wind(text);
  int opened = 0;
  for (std::size_t length = 0; length < text.size(); ++length) {
    try {
      const MeasuredWind part = read_wind(text.substr(0, length));
      ++opened;
      EXPECT_TRUE(std::equal(part.velocities.begin(), part.velocities.end(), whole.velocities.begin()));
      const bool between_rows = text[length - 1] == '\n' || text[length - 1] == '\r';
      EXPECT_EQ(part.warnings.empty(), between_rows) << length;
    } catch (const InputError& error) {
      EXPECT_LT(length, text.size() - 90) << error.what();
    }
  }
  EXPECT_GT(opened, 90);
}

TEST(MeasuredWind, DamagedFilesGiveSoundSamplesOrARefusal) {
  std::string text = "Date,Time,WS (km/h),WD\n";
  for (int n = 10; n < 40; ++n) text += fmt::format("13/06/2012,12:45:{0}.5,{0}.25,1{0}\n", n);
  constexpr std::string_view letters = "0123456789,.:;-+e/\"\n NT(";
  Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string damaged = text;
    for (int n = random.below(4); n >= 0; --n)
      damaged[random.below(static_cast<int>(text.size()))] = letters[random.below(letters.size())];
    try {
      const MeasuredWind record = read_wind(damaged);
      ASSERT_EQ(std::ranges::adjacent_find(record.times, std::greater_equal()), record.times.end())
          << damaged;
      ASSERT_LE(facts_of(record).peak_speed, 120) << damaged;
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), HasSubstr("mast.csv"));
    }
  }
}

TEST(WindFacts, OfSinesAreTheirClosedFormsInAnyAxes) {
  Random random(2);
  for (int trial = 0; trial < 5; ++trial) {
    const double heading = random.uniform(-pi, pi);
    std::string text = "time,u,v,w\n";
    for (int n = 0; n < 1200; ++n) {
      const double phase = 2 * pi * n / 600;
      const auto [u, v, w] = Yaw<double>::by(heading)(
          Vec3{5 + 2 * std::sin(phase), 1e-3 * std::cos(phase), std::sin(2 * phase)});
      text += fmt::format("{},{},{},{}\n", n / 20.0, u, v, w);
    }
    const WindFacts facts = facts_of(read_wind(text));
    EXPECT_NEAR(facts.mean_speed, 5, 1e-12);
    EXPECT_NEAR(facts.heading, heading, 1e-12);
    EXPECT_LT(norm(std::sqrt(2) * facts.deviations - Vec3{2, 1e-3, 1}), 1e-12);
    EXPECT_NEAR(facts.peak_speed, 7, 1e-9);
    // The mean of a sine over a tenth of its period, about its crest.
    EXPECT_NEAR(facts.gust_speed.value_or(0), 5 + 2 * std::sin(pi / 10) / (pi / 10), 1e-4);
    EXPECT_NEAR(std::fmod(facts.gust_time.value_or(0), 30), 7.5, 0.03);
  }
}

}  // namespace
}  // namespace bough
