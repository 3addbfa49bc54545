#include "launch/checked.hpp"

#include <algorithm>

#include "launch/arrays.hpp"

namespace oro {
namespace {

backends::ArrayArgument describe_array(const Argument::Array& array, const Parameter& parameter,
                                       std::string name) {
  const Extent extent = extent_of(array);
  const DType element = parameter.element;
  const bool is_opaque = element.kind == DType::opaque;
  const bool is_integer = element.kind == DType::integer || element.kind == DType::unsigned_integer;
  backends::ArrayArgument made{std::move(name),
                               array.address,
                               extent.begin,
                               extent.end,
                               !is_opaque && element.size > 1,
                               is_opaque || (is_integer && element.size == sizeof(Address)),
                               element.size,
                               parameter.pointee_alignment};
  for (std::size_t axis = 0; !array.contiguous && array.shape && axis < array.rank; ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != 0)
      made.axes.emplace_back(std::abs(array.strides[axis]), array.shape[axis]);
  }
  std::sort(made.axes.rbegin(), made.axes.rend());
  std::size_t bytes = array.dtype.size;
  for (const auto& axis : made.axes) bytes *= axis.second;
  if (bytes == extent.size()) made.axes.clear();
  return made;
}

void add_arrays(const Argument& argument, const Step& step, const std::string& name,
                std::vector<backends::ArrayArgument>& arrays) {
  if (argument.kind == Argument::Kind::array)
    arrays.push_back(describe_array(argument.array, *step.parameter, name));
  if (argument.kind != Argument::Kind::sequence || !step.details->may_hold_memory) return;
  for (std::size_t i = 0; i < argument.sequence.size; ++i) {
    const Step& item = step_of_item(step, i);
    const std::string& field = item.parameter->name;
    add_arrays(argument.sequence.items[i], item,
               field.empty() ? text(name, "[", i, "]") : text(name, ".", field), arrays);
  }
}

}  // namespace

Status launch_checked(ContextImpl& context, const backends::Launch& launch, const LaunchPlan& plan,
                      const Argument* given) {
  backends::LaunchArguments arguments;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    arguments.sizes.push_back(plan.steps[i].parameter->size);
    add_arrays(given[i], plan.steps[i], text("argument ", i + 1), arguments.arrays);
  }
  return context.driver.launch_checked(launch, arguments);
}

}  // namespace oro
