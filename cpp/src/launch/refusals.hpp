// How a step says no: with the place, what was expected and what was given.
#pragma once

#include "launch/arguments.hpp"
#include "types/numbers.hpp"

namespace oro {

template <class Failure, class... Given>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Step& step, const Given&... given) {
  throw Failure(text(step.details->place, ": expected ", step.parameter->type, ", got ", given...));
}

template <class... Hint>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_kind(const Step& step, const Argument& argument,
                                                        const Hint&... hint) {
  refuse<TypeError>(step, describe(argument), hint...);
}

}  // namespace oro
