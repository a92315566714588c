#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <kcts/emulator.hpp>

#include "twins.hpp"

namespace {

// As libdw's own copy may be, once it has read one line.
TEST(SourceLines, AreFoundWhenTheFileIsMappedAgainBelowItsCode) {
  Dl_info program;
  ASSERT_NE(dladdr(reinterpret_cast<void*>(memory_twins), &program), 0);
  const auto page = static_cast<size_t>(getpagesize());
  char* below = static_cast<char*>(program.dli_fbase) - page;
  const int file = open("/proc/self/exe", O_RDONLY);
  ASSERT_EQ(mmap(below, page, PROT_READ, MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, 0), below);
  close(file);

  const std::vector<Twins> all = memory_twins();
  const Twins& race = *std::ranges::find(all, std::string("SharedRace"), &Twins::name);
  kcts::emu::select(race.arch);
  race.run(true);
  EXPECT_THAT(kcts::emu::take_reports().at(0).evidence,
              testing::ContainsRegex("memory_twins.cu:20, .*memory_twins.cu:22, "));
  munmap(below, page);
}

}  // namespace
