#include <cmath>

#include "table/reading.hpp"

namespace rhoflow::testing {
namespace {

using namespace std::string_literals;

const std::string arff_header = "@relation t\n@attribute x numeric\n@attribute y numeric\n@data\n";

TableOptions keeping_missing() {
  TableOptions options;
  options.keeps_missing = true;
  return options;
}

TableOptions after(Precedent precedent) {
  TableOptions options;
  options.precedent = std::move(precedent);
  options.ignored_must_exist = false;
  return options;
}

std::string structured(std::string_view fields, std::string_view values) {
  const std::string dictionary =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': (1,), }}", fields);
  return fmt::format("\x93NUMPY\x01{0}v{0}{1:<117}\n{2}", '\0', dictionary, values);
}

}  // namespace

TEST_CASE("nothing after a gzip member is dropped") {
  const std::string first = gzipped("x,y\n1,2\n"), second = gzipped("3,4\n");
  for (const std::size_t zeros : {0, 1, 512, 70'000}) {
    const std::string padding(zeros, '\0');
    CHECK(reading(fmt::format("{0}{1}{2}{1}", first, padding, second)) == "x|y: 1 2 / 3 4");
  }
  check_refusal(first + "3,4\n", {"other bytes follow", fmt::format("after {} bytes", first.size())});
  check_refusal(first +
                    "\0\0"
                    "3,4\n"s,
                {"other bytes follow"});
  check_refusal(first + second.substr(1), {"other bytes follow"});
  check_refusal(first + "\x1F?" + second.substr(2), {"damaged"});
  check_refusal(first + "\x1F", {"cut short"});
}

TEST_CASE("True and False are 1 and 0, and can still be names") {
  CHECK(reading("a,b\nTrue,FALSE\nfalse,tRuE\n") == "a|b: 1 0 / 0 1");
  CHECK(reading("True,2.5\nFalse,3\n") == "1 2.5 / 0 3");
  CHECK(reading("true,pred\n1,2\n") == "true|pred: 1 2");
  check_refusal("true\n1.5\n2\n", {"line 1", "data.header"});
}

TEST_CASE("a missing value becomes NaN only on request, and an infinity never") {
  CHECK(reading("x,y\n1,\nNA,2\n?,nan\n#N/A,3.5\n", keeping_missing()) ==
        "x|y: 1 nan / nan 2 / nan nan / nan 3.5");
  CHECK(reading("y\n1\n\"\"\n\n2\n", keeping_missing()) == "y: 1 / nan / nan / 2");
  for (const std::string cell : {"inf", "-Infinity", "1e999", "1O"}) {
    check_refusal(fmt::format("x,y\n1,2\n3,{}\n", cell), {"line 3", cell}, keeping_missing());
  }
  CHECK(std::isnan(table_of(npy("<f2", "(1,)", from_hex("007e")), keeping_missing()).values(0, 0)));
  check_refusal(npy("<f2", "(1,)", from_hex("007c")), {"inf"}, keeping_missing());
}

TEST_CASE("ARFF reads the same however it is saved") {
  for (
      const std::string& text : {
          arff_header + "0.5,0\n-2,1.500\n",
          arff_header + "0.5 0 % first\n\n% next\n-2\t,\t'1.5',",
          arff_header + "{0 0.5}\n{ 0 -2, 1 1.5 }\n",
          "\xEF\xBB\xBF% it's 1,2\r\n\r\n@RELATION 'a b'\r\n@ATTRIBUTE\t\"x\"\tREAL\r\n@Attribute y{0,1.5}\r\n@DATA\r\n.5,0\r\n-2,1.5\r\n"s,
      }) {
    CAPTURE(text);
    CHECK(reading(text) == "x|y: 0.5 0 / -2 1.5");
    CHECK(reading(gzipped(text), With().decimal(",")) == "x|y: 0.5 0 / -2 1.5");
  }
}

TEST_CASE("ARFF's text is ignored or classified, and a sparse row leaves out the first nominal value") {
  const char* text =
      "@relation t\n@attribute 'it\\'s' string\n@attribute x {2,3}\n@attribute kind {oak,'red elm'}\n"
      "@data\n'a, \\'b\\' %',3,'red elm'\n{0 c}\n";
  check_refusal(text, {"line 6", R"(data.ignore = ["it's"])"});
  TableOptions options = With().ignore({"it's"});
  options.target = "";
  options.classifies = true;
  CHECK(reading(text, options) == "x|kind: 3 0 / 2 1");
  CHECK(table_of(text, options).labels == std::vector<std::string>{"red elm", "oak"});
}

TEST_CASE("a nominal input has a column for each value, which a later file takes from the run") {
  const std::string header = "@relation t\n@attribute wet {NO,none,'a=b'}\n@attribute y real\n@data\n";
  CHECK(reading(header + "none,1\n{1 2}\n'a=b',3\n") ==
        "wet=NO|wet=none|wet=a=b|y: 0 1 0 1 / 1 0 0 2 / 0 0 1 3");
  CHECK(reading(header + "?,1\n", keeping_missing()).ends_with("nan nan nan 1"));
  CHECK(reading(header + "NO,1\n", With().ignore({"1"})) == "y: 1");
  check_refusal(header + "?,1\n", {"line 5", "data.missing"});
  check_refusal(header + "NA,1\n", {"line 5", "none of its values"}, keeping_missing());

  const TableOptions later = after({.inputs = {"wet=none", "wet=NO"}});
  CHECK(reading(header + "NO,1\n", later) == "wet=none|wet=NO: 0 1");
  CHECK(reading("y,wet\n1,none\n2,NO\n", later) == "wet=none|wet=NO: 1 0 / 0 1");
  CHECK(reading("wet,wet=none,wet=NO\n7,0,1\n", later) == "wet=none|wet=NO: 0 1");
  check_refusal(header + "'a=b',1\n", {"line 5", "none of its values"}, later);
}

TEST_CASE("compressed files and archives are named") {
  // How each program begins its output.
  for (const auto& [start, name] : {std::pair{"425a6839314159265359", "bzip2"},
                                    {"fd377a585a000004", "xz"},
                                    {"5d00008000ffff", "lzma"},
                                    {"28b52ffd0458", "zstd"},
                                    {"04224d186440", "lz4"},
                                    {"1f9d9078", ".Z"},
                                    {"4c5a4950010c", "lzip"},
                                    {"377abcaf271c", "7z"},
                                    {"526172211a0701", "RAR"}}) {
    check_refusal(from_hex(start), {"compressed", name, "unpack"});
  }
  check_refusal(gzipped("a.csv" + std::string(252, '\0') + "ustar"), {"tar archive"});
  check_refusal(gzipped(gzipped("1,2\n")), {"gzip twice"});
  CHECK(reading("BZh9,y\n1,2\n") == "BZh9|y: 1 2");
}

TEST_CASE("a spoilt ARFF file is refused at its line") {
  check_refusal(arff_header + "1,?\n", {"line 5", "data.missing"});
  check_refusal(arff_header + "1,2\n3\n", {"line 6", "1 values for 2"});
  check_refusal(arff_header + "1,5,2\n", {"line 5", "more values"});
  check_refusal(arff_header + "1,'1,500'\n1,2\n", {"line 5", "not a number"});
  check_refusal(arff_header + "1,5%\n", {"line 5", "percentage"});
  check_refusal(arff_header + "1,2,{5}\n", {"line 5", "weight"});
  check_refusal(arff_header + "{2 1}\n", {"line 5", "index"});
  check_refusal(arff_header + "{0 1\n", {"line 5", "brace"});
  check_refusal(arff_header + "1,'2\n", {"line 5", "quote"});
  check_refusal(arff_header, {"no row"});
  check_refusal("@relation t\n@attribute bag relational\n", {"line 2", "relational"});
  check_refusal("@relation t\n@attribute x real\n", {"no @data"});
}

TEST_CASE("LIBSVM's absent inputs are 0, and its label comes last") {
  CHECK(reading("# by hand\n7\n+1 qid:3 3:2 1:.5 # note\r\n-1\t1:1e-3 \n") ==
        "0 0 0 7 / 0.5 0 2 1 / 0.001 0 0 -1");
  CHECK(table_of("1 0:5 2:1\n").names == std::vector<std::string>{"0", "1", "2", "label"});
  CHECK(reading("5 12:30 13:00 1.5\n6 12:45 14:00 2.5\n", With().ignore({"2", "3"})) == "5 1.5 / 6 2.5");
  check_refusal("1 1:2\n1 1:2 1:3\n", {"line 2", "index 1 twice"});
  check_refusal("1 1:2\n1 2\n", {"line 2", "index:value"});
  check_refusal("1,2 1:2\n", {"line 1", "not a number"});
  check_refusal("1 1:nan\n", {"line 1", "data.missing"});
  check_refusal("1 4000000000:1\n", {"columns", "maximum"});
}

TEST_CASE("a later LIBSVM file has the training file's inputs") {
  TableOptions options = after({.inputs = {"0", "1", "2"}, .target = "label", .named = false});
  CHECK(reading("9 1:5\n", options) == "0 5 0");
  check_refusal("9 1:5 4:1\n", {"index 4", R"(data.ignore = ["4"])"}, options);
  options.ignore = {"4"};
  CHECK(reading("9 1:5 4:1\n", options) == "0 5 0");
}

TEST_CASE("a structured array of one type names its columns") {
  CHECK(reading(structured("[('shape', '|u1'), (\"it's \xE9\\t\\x41\", '|u1')]", "\1\2")) ==
        "shape|it's é A: 1 2");
  check_refusal(structured("[('a', '|u1'), ('b', '<i2')]", "\1\2\3"), {"structured", "astype"});
}

TEST_CASE(".npz and .mat files are named, with a way forward") {
  check_refusal("PK\x03\x04" + std::string(22, '\0') + "\5\0\0\0X.npy"s, {"NumPy .npz", "data.target_file"});
  check_refusal("MATLAB 5.0 MAT-file, Platform: x", {".mat", "writematrix"});
  check_refusal("MATLAB 7.3 MAT-file, Platform: x", {".mat", "writematrix"});
}

TEST_CASE("the training file's decimal mark settles doubt, and yields to a plain one") {
  const TableOptions one = after({.inputs = {"km"}, .delimiter = ";", .decimal = ","});
  CHECK(reading("km\n1.500\n2,5\n", one) == "km: 1500 / 2.5");
  CHECK(reading("1,5\n2,250\n", one) == "1.5 / 2.25");
  CHECK(reading("km;y\n1.500;3\n", one) == "km: 1500");
  CHECK(reading("km\n1.500\n2.5\n", one) == "km: 1.5 / 2.5");
  CHECK(reading("km,y\n1,3\n", one) == "km: 1");
  check_refusal("km,y\n1.500,3\n", {"line 2", "data.decimal"}, one);
}

TEST_CASE("the training file's names mark the header, and no row is taken for one") {
  const TableOptions numeric = after({.inputs = {"400", "500"}});
  CHECK(reading("500,400\n1,2\n", numeric) == "500|400: 1 2");
  CHECK(reading("0.5,1\n1,2\n", numeric) == "0.5 1 / 1 2");
  check_refusal("500,450\n1,2\n", {"line 1", "data.header"}, numeric);
  const TableOptions titled = after({.inputs = {"a", "b"}, .skip_lines = 1});
  for (const char* text : {"Cars,sorted\na,b\n1,2\n", "7,8\na,b\n1,2\n", "a,b\n1,2\n"})
    CHECK(reading(text, titled) == "a|b: 1 2");
  check_refusal("7,8\n1,2\n", {"data.skip_lines"},
                after({.inputs = {"1", "2"}, .named = false, .skip_lines = 1}));
}

}  // namespace rhoflow::testing
