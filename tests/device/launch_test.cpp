// The way from a launcher, or from a plug-in's kcts_launch, to a kernel on the emulator.
#include <gmock/gmock.h>

#include <cstring>

#include "device/backends/device.hpp"
#include "device/interface/kernel_table.hpp"
#include "device/launchers/host.hpp"
#include "support/error.hpp"

namespace kcts {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Launches : public testing::Test {
 protected:
  Launches() {
    device->begin_case(0, Scale::small);
    memory = device->allocate(
        {"out", sizeof(Values), {0, sizeof(Values)}, [](size_t, std::span<std::byte> to) {
           std::memset(to.data(), 0, to.size());
         }});
    out = {reinterpret_cast<char*>(memory->address()), 1, 1, 4, 0, 4, 1, sizeof(float), Type::f32};
    call.runner = this;
    call.explain = [](const kcts_call* c, const char* why) {
      static_cast<Launches*>(c->runner)->reason = why;
    };
    call.launch = [](const kcts_call* c, const kcts_launch* launch) {
      return launch_for_plugin(*static_cast<Launches*>(c->runner)->device, *launch) ? KCTS_OK
                                                                                    : KCTS_ERROR;
    };
  }

  using Values = std::array<float, 4>;

  Values written() {
    EXPECT_THAT(device->finish(), IsEmpty());
    Values values{};
    std::memcpy(values.data(), memory->read({0, sizeof values}).data(), sizeof values);
    return values;
  }

  /// Of four threads, and with no arguments yet.
  static kcts_launch request_for(ThreadEntry entry) {
    kcts_launch launch{};
    launch.size = sizeof launch;
    launch.name = "kernel";
    launch.emulated = entry;
    launch.file = __FILE__;
    std::fill_n(launch.grid, 3, 1);
    std::fill_n(launch.block, 3, 1);
    launch.block[0] = 4;
    return launch;
  }

  std::unique_ptr<Device> device = open_emulator(Architectures().find("gfx942"));
  std::unique_ptr<Memory> memory;
  View out{};
  kcts_call call{};
  std::string reason;
  Host host{&call, {}};
};

TEST_F(Launches, AKernelGetsEachArgumentOfAList) {
  host.launch("copy_arguments_kernel", {{1}, {4}}, uint8_t{7}, out, int16_t{-300}, uint8_t{9},
              0.5F);
  EXPECT_EQ(host.status(), KCTS_OK);
  EXPECT_THAT(written(), ElementsAre(7, -300, 9, 0.5));
}

TEST_F(Launches, AnArgumentOfAnotherTypeIsRefusedThoughItsSizeIsRight) {
  const int line = __LINE__ + 1;
  host.launch("copy_arguments_kernel", {{1}, {4}}, uint8_t{}, out, int16_t{}, uint8_t{}, 1);
  EXPECT_EQ(host.status(), KCTS_ERROR);
  EXPECT_THAT(reason, HasSubstr(fmt::format("launch_test.cpp:{} launches copy_arguments", line)));
  EXPECT_THAT(reason, testing::ContainsRegex("int .4 bytes.*but it takes.*float .4 bytes"));
  EXPECT_THAT(written(), ElementsAre(0, 0, 0, 0));
}

TEST_F(Launches, AMissingArgumentIsRefusedEvenOnAnEmptyGrid) {
  host.launch("copy_arguments_kernel", {{0}, {4}}, uint8_t{}, out);
  EXPECT_EQ(host.status(), KCTS_ERROR);
  EXPECT_THAT(reason, HasSubstr("but it takes"));
}

TEST_F(Launches, AnUnknownKernelIsRefusedByName) {
  host.launch("absent_kernel", {{1}, {4}}, out);
  EXPECT_EQ(host.status(), KCTS_ERROR);
  EXPECT_THAT(reason, HasSubstr("absent_kernel, which no KCTS_EXPORT names"));
}

TEST_F(Launches, TwoFilesCannotExportOneName) {
  EXPECT_THROW(export_kernel("", "copy_arguments_kernel", "other.cu", nullptr, {}),
               std::logic_error);
}

TEST_F(Launches, AListIsLaidOutAsOneStructIs) {
  const struct {
    uint8_t byte;
    View out;
    int16_t half;
    uint8_t other;
    float real;
  } args = {1, out, 2, 3, 4};
  kcts_launch launch = request_for(exported_kernels().at("copy_arguments_kernel").entry);
  launch.args = &args;
  launch.args_bytes = sizeof args;
  EXPECT_TRUE(launch_for_plugin(*device, launch));
  EXPECT_THAT(written(), ElementsAre(1, 2, 3, 4));
}

TEST_F(Launches, AListIsCheckedUnlessItLiesPastTheSizeOfAnOlderLaunch) {
  const kcts_argument unaligned = {&out, sizeof out, 0};
  kcts_launch launch = request_for([](const void* /*arguments*/) {});
  launch.arguments = &unaligned;
  launch.argument_count = 1;
  EXPECT_THROW(launch_for_plugin(*device, launch), RunError);
  launch.size = offsetof(kcts_launch, arguments);
  EXPECT_TRUE(launch_for_plugin(*device, launch));
}

}  // namespace
}  // namespace kcts
