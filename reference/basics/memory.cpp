// Copies, launches, stores, loads and shared memory.
#include "reference/basics/basics.hpp"

namespace kcts {
namespace {

Attribute width_attribute() {
  return Attribute::choice("width", {"1", "2", "4", "8", "16"}, "the bytes of one access");
}

Attribute count_attribute() { return Attribute::integer("count", "1", "of accesses"); }

Tensor marker_bytes(const Shape& shape) {
  return {DType::u8, shape, [](Index i) { return marker(i) & 0xFF; }};
}

const Registration<Op> copy(
    {{.name = "basic_copy",
      .summary = "Runs no kernel. The tensors go to the device, and come back as they were.",
      .inputs = {{"x", "[bytes]", DType::u8, "the bytes"},
                 {"poison", "[]", DType::u8, "what outputs start as"}},
      .outputs = {{"y", "[bytes]", DType::u8, "the poison"}},
      .attributes = {Attribute::integer("bytes", "1", "in each tensor")}},
     [](const Call& call) -> Answers {
       const Bits poison = call.input("poison").bits(0);
       return {{"y", {DType::u8, {count_of(call, "bytes")}, [=](Index) { return poison; }}}};
     }},
    Listed::no);

const Registration<Op> store(
    {{.name = "basic_store",
      .summary = "Stores bytes that the kernel computes.",
      .inputs = {},
      .outputs = {{"y", "[count, width]", DType::u8, "a hash of each byte's place"}},
      .attributes = {count_attribute(), threads_attribute(), width_attribute()}},
     [](const Call& call) -> Answers {
       threads_of(call);
       return {{"y", marker_bytes({count_of(call, "count"), call.attributes.integer("width")})}};
     }},
    Listed::no);

const Registration<Op> load({{.name = "basic_load",
                              .summary = "Loads bytes, and stores them.",
                              .inputs = {{"x", "[count, width]", DType::u8, "the bytes"}},
                              .outputs = {{"y", "[count, width]", DType::u8, "x"}},
                              .attributes = {count_attribute(), threads_attribute(),
                                             width_attribute()}},
                             [](const Call& call) -> Answers {
                               threads_of(call);
                               count_of(call, "count");
                               return {{"y", call.input("x")}};
                             }},
                            Listed::no);

const Registration<Op> shared(
    {{.name = "basic_shared",
      .summary = "Each thread writes its part of shared memory, and then reads it.",
      .inputs = {},
      .outputs = {{"y", "[blocks, count, width]", DType::u8, "a hash of each byte's place"}},
      .attributes = {blocks_attribute(), count_attribute(), threads_attribute(), width_attribute(),
                     Attribute::flag("static", "the memory is an array of 48 KiB, not dynamic")}},
     [](const Call& call) -> Answers {
       threads_of(call);
       const Index width = call.attributes.integer("width");
       const Index room = call.attributes.flag("static") ? 48 << 10 : 1 << 20;
       return {{"y", marker_bytes({count_of(call, "blocks", 1024),
                                   count_of(call, "count", room / width), width})}};
     }},
    Listed::no);

const Registration<Op> arguments(
    {{.name = "basic_arguments",
      .summary = "Stores what a kernel was given: numbers of each width, and then a large struct.",
      .inputs = {},
      .outputs = {{"y", "[bytes]", DType::u8, "a hash of each byte's place"}},
      .attributes = {Attribute::integer("bytes", "1", "of the arguments that are stored")}},
     [](const Call& call) -> Answers {
       return {{"y", marker_bytes({count_of(call, "bytes", 2048)})}};
     }},
    Listed::no);

Answers launch_reference(const Call& call) {
  std::vector<Index> sizes;
  for (const char* name : {"grid_z", "grid_y", "grid_x", "block_z", "block_y", "block_x"})
    sizes.push_back(count_of(call, name));
  const Index threads = element_count({sizes[3], sizes[4], sizes[5]});
  const Index blocks = element_count({sizes[0], sizes[1], sizes[2]});
  require(threads <= 1024 && blocks <= Index{1} << 24,
          "a launch has at most 2^24 blocks of 1024 threads here, not {} of {}", blocks, threads);
  const Shape shape = {blocks, threads};
  return {{"block", {DType::i32, shape, [=](Index i) { return i / threads; }}},
          {"thread", {DType::i32, shape, [=](Index i) { return i % threads; }}},
          {"sizes", Tensor::of_integers(DType::i32, sizes)}};
}

Signature launch_signature() {
  const char* shape = "[grid_z*grid_y*grid_x, block_z*block_y*block_x]";
  Signature signature = {
      .name = "basic_launch",
      .summary = "Each thread of a three-dimensional launch stores where it is.",
      .inputs = {},
      .outputs = {{"block", shape, DType::i32, "the block's number, from blockIdx and gridDim"},
                  {"thread", shape, DType::i32, "the thread's, from threadIdx and blockDim"},
                  {"sizes", "[6]", DType::i32, "gridDim and blockDim, each from z to x"}}};
  for (const char* name : {"grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z"})
    signature.attributes.push_back(Attribute::integer(name, "1", "a size of the launch"));
  return signature;
}

const Registration<Op> launch({launch_signature(), launch_reference}, Listed::no);

}  // namespace
}  // namespace kcts
