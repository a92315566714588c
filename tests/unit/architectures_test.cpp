#include "arch/architectures.hpp"

#include <gmock/gmock.h>

#include "support/error.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kNarrow =
    R"(accumulator.fp8 = { block = 32, alignment_bits = 7, sum_bits = 7, rounding = "toward_zero" })";

Architectures with_profile(const std::string& entries) {
  Architectures table;
  table.add_text("version = 1\n" + entries, "profile");
  return table;
}

TEST(Architectures, AreKnownByTheNamesThatPeopleUse) {
  const Architectures table;
  const std::map<std::string, std::vector<std::string>> names = {
      {"sm_90", {"sm90", "SM_90a", "compute_90", "9.0", "(9, 0)", "h200", "NVIDIA H100 80GB HBM3"}},
      {"sm_80", {"NVIDIA A100-SXM4-80GB"}},
      {"sm_86", {"A10", "NVIDIA RTX A6000"}},
      {"sm_89", {"rtx4090", "NVIDIA GeForce RTX 4090", "NVIDIA RTX 6000 Ada Generation"}},
      {"sm_100", {"B200", "sm_100f", "10.0a"}},
      {"gfx90a", {"GFX90A", "AMD Instinct MI250X/MI250"}},
      {"gfx942", {"gfx942:sramecc+:xnack-", "mi300x", "MI-300X"}},
      {"gfx1100", {"Radeon RX 7900 XTX"}}};
  for (const auto& [arch, spellings] : names) {
    for (const std::string& name : spellings) EXPECT_EQ(table.find(name).name, arch) << name;
  }
}

TEST(Architectures, AnUnlistedOneIsConservativeAndNonsenseIsRefused) {
  const Architectures table;
  for (const auto& [name, arch] : std::map<std::string, std::string>{
           {"sm130a", "sm_130"}, {"gfx1300:xnack-", "gfx1300"}, {"Tesla T4", "sm_75"}}) {
    const Architecture found = table.find_or_unlisted(name);
    EXPECT_EQ(found.name, arch);
    EXPECT_FALSE(found.b16_accumulator.known || found.b16_accumulator.exact);
  }
  for (const char* name : {"", "sm_", "sm_9", "gfx", "gfx94", "gfx942x", "90a", "942", "sm_90_typo",
                           "H100 or MI300X", "A1000", "banana"}) {
    EXPECT_THROW(static_cast<void>(table.find_or_unlisted(name)), InputError) << name;
  }
}

TEST(Architectures, TheConservativeUnitIsNoWiderThanAnyKnownOne) {
  const Architectures table;
  const Architecture unknown = table.find_or_unlisted("gfx9999");
  for (const auto& [name, arch] : table.all()) {
    EXPECT_THAT(departures_of(arch), IsEmpty()) << name;
    for (const auto unit : {&Architecture::fp8_accumulator, &Architecture::b16_accumulator}) {
      EXPECT_TRUE((unknown.*unit).flushes_subnormals || !(arch.*unit).flushes(true)) << name;
      EXPECT_TRUE(!(unknown.*unit).exact || (arch.*unit).exact) << name;
    }
  }
}

TEST(Architectures, WithNoNameOnlyThoseWithTheFormatCount) {
  const Architectures table;
  EXPECT_EQ(table.unnamed("fnuz").fp8_accumulator, table.find("gfx942").fp8_accumulator);
  EXPECT_EQ(table.unnamed("ocp").fp8_accumulator, table.find("gfx950").fp8_accumulator);
  const Accumulator any = table.unnamed("none").b16_accumulator;
  EXPECT_TRUE(any.flushes_subnormals && !any.exact && !any.known);

  const Architectures more = with_profile(std::string("[arch.x]\nlike = 'MI300X'\n") + kNarrow);
  EXPECT_EQ(more.unnamed("fnuz").fp8_accumulator.sum_bits, 7);
  EXPECT_THAT(more.departures(more.unnamed("fnuz").name), ElementsAre(HasSubstr("narrower")));
}

TEST(Architectures, AProfileOfOneChipNamesIt) {
  EXPECT_EQ(Architectures().only_profiled(), "");
  EXPECT_EQ(with_profile("[arch.H100]\nwave = 32").only_profiled(), "sm_90");
  EXPECT_EQ(with_profile("[arch.H100]\nlike = 'sm_80'").only_profiled(), "H100");
  EXPECT_EQ(with_profile("[arch.sm_90]\n[arch.sm_80]").only_profiled(), "");
}

TEST(Architectures, AProfilesDeparturesAreNamed) {
  const Architectures table = with_profile(
      std::string("[arch.sm_90]\nwave = 32\nshared_kib = 100\n[arch.gfx950]\n") + kNarrow);
  EXPECT_THAT(table.departures("H100"),
              ElementsAre("sm_90 has shared_kib = 100, where the built-in table has 227"));
  EXPECT_THAT(table.departures("gfx950"), ElementsAre(HasSubstr("narrower than all known ones")));
  EXPECT_THAT(table.departures("gfx942"), IsEmpty());
}

TEST(Architectures, AProfilesUnitIsExactUnlessItSaysOtherwise) {
  const std::string entry = std::string("[arch.gfx950]\n") + kNarrow;
  EXPECT_TRUE(with_profile(entry).find("gfx950").fp8_accumulator.exact);
  const std::string inexact = entry.substr(0, entry.size() - 1) + ", exact = false }";
  EXPECT_FALSE(with_profile(inexact).find("gfx950").fp8_accumulator.exact);
}

}  // namespace
}  // namespace kcts
