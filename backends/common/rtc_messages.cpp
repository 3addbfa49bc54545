// Orders and results as lists of strings. One list of fields serves both directions.
#include "common/rtc_job.hpp"

namespace oro::backends::rtc {
namespace {

using Message = base::Channel::Message;

struct Packer {
  void operator()(std::string& text) { message.push_back(std::move(text)); }
  void operator()(bool flag) { message.emplace_back(flag ? "1" : ""); }
  void operator()(std::vector<std::string>& list) {
    message.push_back(std::to_string(list.size()));
    for (std::string& text : list) (*this)(text);
  }
  void operator()(Files& files) {
    message.push_back(std::to_string(files.size()));
    for (auto& [name, text] : files) {
      message.push_back(name);
      (*this)(text);
    }
  }

  Message message;
};

struct Unpacker {
  std::string next() { return std::move(message.at(at++)); }
  void operator()(std::string& text) { text = next(); }
  void operator()(bool& flag) { flag = !next().empty(); }
  void operator()(std::vector<std::string>& list) {
    list.resize(std::stoul(next()));
    for (std::string& text : list) text = next();
  }
  void operator()(Files& files) {
    for (std::size_t left = std::stoul(next()); left > 0; --left) (*this)(files[next()]);
  }

  Message message;
  std::size_t at = 0;
};

template <class Visit, class... Fields>
void visit_each(Visit& visit, Fields&... fields) {
  (visit(fields), ...);
}

template <class Visit>
void visit_fields(Order& order, Visit& visit) {
  Job& job = order.job;
  visit_each(visit, order.libraries, order.functions, order.variables, order.working_folder, job.name,
             job.text, job.headers, job.options, job.kernels, job.probes, job.wants_intermediate,
             job.objects);
}

template <class Visit>
void visit_fields(CompileResult& result, Visit& visit) {
  visit_each(visit, result.ok, result.log, result.kernels, result.probes, result.image);
}

template <class Value>
Message packed(Value& value) {
  Packer packer;
  visit_fields(value, packer);
  return std::move(packer.message);
}

template <class Value>
Value unpacked(Message message) {
  Value value;
  Unpacker unpacker{std::move(message)};
  visit_fields(value, unpacker);
  return value;
}

}  // namespace

Message to_message(Order order) { return packed(order); }
Message to_message(CompileResult result) { return packed(result); }
Order to_order(Message message) { return unpacked<Order>(std::move(message)); }
CompileResult to_result(Message message) { return unpacked<CompileResult>(std::move(message)); }

}  // namespace oro::backends::rtc
