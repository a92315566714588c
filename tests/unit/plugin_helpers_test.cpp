#include <gtest/gtest.h>
#include <kcts/plugin.h>

#include <array>

namespace {

kcts_tensor named(const char* name) {
  return {name, {nullptr, {kDLCPU, 0}, 0, {}, nullptr, nullptr, 0}};
}

// Each name is a prefix of another, and the members are out of order.
const std::array kInputs = {named("input.10"), named("input_rows"), named("input.1"),
                            named("x_offsets")};
const std::array kOutputs = {named("x"), named("output.0")};
const std::array<kcts_attribute, 2> kAttributes = {{{"to_type", "f16"}, {"to", "e4m3fnuz"}}};

kcts_call example_call() {
  kcts_call call{};
  call.inputs = kInputs.data();
  call.input_count = kInputs.size();
  call.outputs = kOutputs.data();
  call.output_count = kOutputs.size();
  call.attributes = kAttributes.data();
  call.attribute_count = kAttributes.size();
  return call;
}

TEST(PluginHelpers, FindATensorByItsWholeName) {
  const kcts_call call = example_call();
  EXPECT_EQ(kcts_find_tensor(&call, "x"), &kOutputs[0].tensor);
  EXPECT_EQ(kcts_find_tensor(&call, "input_rows"), &kInputs[1].tensor);
  EXPECT_EQ(kcts_find_tensor(&call, "input"), nullptr);
}

TEST(PluginHelpers, FindAndCountTheMembersOfAList) {
  const kcts_call call = example_call();
  EXPECT_EQ(kcts_find_member(&call, "input", 1), &kInputs[2].tensor);
  EXPECT_EQ(kcts_find_member(&call, "input", 10), &kInputs[0].tensor);
  EXPECT_EQ(kcts_find_member(&call, "output", 0), &kOutputs[1].tensor);
  EXPECT_EQ(kcts_find_member(&call, "input", 0), nullptr);
  EXPECT_EQ(kcts_count_members(&call, "input"), 2);
  EXPECT_EQ(kcts_count_members(&call, "x"), 0);
}

TEST(PluginHelpers, FindAnAttributeByItsWholeName) {
  const kcts_call call = example_call();
  EXPECT_STREQ(kcts_find_attribute(&call, "to"), "e4m3fnuz");
  EXPECT_EQ(kcts_find_attribute(&call, "t"), nullptr);
  EXPECT_TRUE(kcts_attribute_is(&call, "to", "e4m3fnuz"));
  EXPECT_FALSE(kcts_attribute_is(&call, "to", "e4m3fn"));
  EXPECT_FALSE(kcts_attribute_is(&call, "from", "f16"));
}

}  // namespace
