// The rules that tolerances/traces applies to a user's reference.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tolerances/traces/quick_rules.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

using enum Operation;

double any_float() {
  static const std::vector<double> kEdges = {
      0, -0.0, 1, -1, 0.5, 448, 65504, 65520, 3.4e38, 1.2e-38, 1e-40, 88.7, kInfinite, -kInfinite};
  if (*rc::gen::inRange(0, 4) == 0) return static_cast<float>(*rc::gen::elementOf(kEdges));
  const int bits = *rc::gen::element(4, 8, 24);
  const int exponent =
      *rc::gen::resize(100, rc::gen::weightedOneOf<int>(
                                {{4, rc::gen::inRange(-6, 6)}, {1, rc::gen::inRange(-130, 127)}}));
  const int whole = *rc::gen::resize(100, rc::gen::inRange(-(1 << bits), 1 << bits));
  return static_cast<float>(std::ldexp(whole, exponent - bits));
}

Number any_number() {
  const double value = any_float();
  if (*rc::gen::inRange(0, 2) == 0) return given_number(value);
  const double share = *rc::gen::element(1e-7, 4e-3, 0.3, 2.0);
  return Number::of(value, in_f32({value, value}, share));
}

struct Trial {
  Step step;
  std::vector<Number> operands;
};

Trial any_trial(Operation operation) {
  Trial trial = {{.operation = operation, .size = 1, .number = 1e-3}, {}};
  if (operation == may_round) trial.step.dtype = *rc::gen::elementOf(kWideFloats);
  if (operation == cast) trial.step.dtype = *rc::gen::elementOf(kFp8);
  const bool is_binary =
      operation == power || (operation >= add && operation <= equal && operation != square);
  const int count = operation == add ? *rc::gen::element(2, 2, 3, 5) : is_binary ? 2 : 1;
  for (int i = 0; i < count; ++i) trial.operands.push_back(any_number());
  return trial;
}

bool is_near(double a, double b) { return a == b || std::fabs(a - b) <= 1e-12 * std::fabs(b); }

RC_GTEST_PROP(Traces, QuickRulesGiveWhatTheDefinitionsDo, ()) {
  Choices choices;
  for (const Operation operation : {negate, absolute, add, multiply, square, divide, maximum, less,
                                    at_most, equal, exp, may_round, cast, widen, floor, nearest}) {
    const auto [step, operands] = any_trial(operation);
    constexpr Index kCount = 9;  // a whole vector, and a remainder
    const std::array<Scratch, kMostOperands + 1> blocks;
    std::vector<Lanes> lanes;
    for (const Number& operand : operands) {
      lanes.push_back(blocks.at(lanes.size()).from(0));
      lanes.back().fill(kCount, operand);
    }
    if (!apply_quickly(step, lanes, kCount, blocks.back())) continue;
    const Number defined = apply(step, operands, choices);
    for (const Index lane : {Index{0}, kCount - 1}) {
      const Number quick = blocks.back()[lane];
      RC_LOG() << static_cast<int>(operation) << ": " << operands[0].value << "\n";
      RC_ASSERT(is_near(quick.value, defined.value));
      RC_ASSERT(is_near(quick.low, defined.low));
      RC_ASSERT(is_near(quick.high, defined.high));
      RC_ASSERT(defined.flags == quick.flags);
    }
  }
}

/// What the C library gives in f32.
float in_floats(Operation operation, float a, float b) {
  static const std::map<Operation, float (*)(float)> kFunctions = {
      {exp, expf},   {exp2, exp2f},   {log2, log2f},     {expm1, expm1f},
      {log, logf},   {log1p, log1pf}, {sqrt, sqrtf},     {tanh, tanhf},
      {erf, erff},   {erfc, erfcf},   {sin, sinf},       {cos, cosf},
      {atan, atanf}, {floor, floorf}, {absolute, fabsf}, {nearest, nearbyintf}};
  if (kFunctions.contains(operation)) return kFunctions.at(operation)(a);
  if (operation == power) return std::pow(a, b);
  if (operation == rsqrt) return 1 / std::sqrt(a);
  return operation == divide ? a / b : operation == square ? a * a : a * b;
}

RC_GTEST_PROP(Traces, AnIntervalHoldsWhatF32GivesForAnyOperandsInside, ()) {
  Choices choices;
  for (const Operation operation :
       {exp, exp2, log2, expm1, log,     log1p,    sqrt,  rsqrt,  tanh,   erf,     erfc,
        sin, cos,  atan, floor, nearest, absolute, power, divide, square, multiply}) {
    const auto [step, operands] = any_trial(operation);
    const auto inside = [](const Number& x) {
      const auto near =
          static_cast<float>(x.low + (x.high - x.low) * *rc::gen::element(0.01, 0.4, 0.99));
      return x.low < x.high && x.range().holds(near) ? near : static_cast<float>(x.value);
    };
    const float a = inside(operands.front());
    const float b = inside(operands.back());
    RC_LOG() << static_cast<int>(operation) << ": " << a << ", " << b << "\n";
    const Interval range = apply(step, operands, choices).range();
    RC_ASSERT(range.rounded(DType::f32).holds(in_floats(operation, a, b)));
  }
}

}  // namespace
}  // namespace kcts::traces
