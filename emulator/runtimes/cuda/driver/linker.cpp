// Linking at run time, of one input. Its result is that input, which cuModuleLoadData then takes.
#include <fstream>

#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/host/modules.hpp"

using namespace kcts::emu::cuda;

namespace {

struct Link {
  void add(CUjitInputType type, std::string contents) {
    if (!image.empty()) lack("linking several inputs");
    if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY)
      lack("linking what is neither PTX nor a fat binary");
    unload_module(&load_module(contents.c_str()));  // so that malformed code is refused now
    image = std::move(contents);
  }

  std::string image;
};

}  // namespace

extern "C" {

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return call([&] {
    write_logs(count, options, values, "");
    give_handle(link, Handles<Link>::add(new Link()));
  });
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t bytes,
                          const char*, unsigned, CUjit_option*, void**) {
  return call(
      [&] { Handles<Link>::at(link).add(type, {&given(static_cast<char*>(data)), bytes}); });
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned,
                          CUjit_option*, void**) {
  return call([&] {
    std::ifstream file(&given(path), std::ios::binary);
    expect(file.is_open(), Error::file_not_found);
    Handles<Link>::at(link).add(type, {std::istreambuf_iterator<char>(file), {}});
  });
}

CUresult cuLinkComplete(CUlinkState link, void** image, size_t* bytes) {
  return call([&] {
    std::string& linked = Handles<Link>::at(link).image;
    expect(!linked.empty());
    given(image) = linked.data();
    offer(bytes, linked.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return call([&] { Handles<Link>::erase(link); });
}
}
