// Programs, and the kernel cache.
#include "api/kernel_lookup.hpp"
#include "interop/dtypes.hpp"
#include "interop/numbers.hpp"
#include "runtime/convert.hpp"
#include "runtime/records.hpp"

namespace oro::python {
namespace {

py::handle cache_info_type;

/// A lone str or path would otherwise be taken letter by letter.
template <class Convert>
auto to_list(py::handle values, const char* what, Convert convert) {
  std::vector<decltype(convert(values))> list;
  if (values.is_none()) return list;
  if (PyUnicode_Check(values.ptr()) || PyBytes_Check(values.ptr()) || !py::isinstance<py::iterable>(values)) {
    refuse_type(std::string("a list for ") + what, values);
  }
  for (const py::handle value : values) list.push_back(convert(value));
  return list;
}

std::vector<std::string> to_texts(py::handle values, const char* what) {
  return to_list(values, what, [&](py::handle value) { return to_text(value, what); });
}

template <class Convert>
auto to_map(py::handle mapping, const char* what, Convert convert) {
  std::map<std::string, decltype(convert(mapping))> map;
  if (mapping.is_none()) return map;
  if (!py::hasattr(mapping, "items")) refuse_type(std::string("a dict for ") + what, mapping);
  // A copy, since converting a value runs the caller's code, which may change the mapping.
  for (const auto& [name, value] : py::dict(py::type::of(py::dict())(mapping)))
    map[to_text(name, what)] = convert(value);
  return map;
}

std::string macro_value(py::handle value) {
  if (value.is_none()) return "1";
  Argument number;
  if (read_number(value, number) && number.kind == Argument::Kind::boolean) return to_bool(value) ? "1" : "0";
  return to_text(PyNumber_Check(value.ptr()) ? py::handle(py::str(value)) : value, "a define's value");
}

/// The keywords that `Program` and `from_file` share.
struct Settings {
  py::handle options, defines, include_dirs, headers, instantiate, warp_size, written_for, backend_options,
      link;
};

Source to_source(const Settings& given) {
  Source source;
  if (!given.warp_size.is_none()) source.warp_size = to_integer<int>(given.warp_size, "warp_size");
  source.options = to_texts(given.options, "options");
  source.defines = to_map(given.defines, "defines", macro_value);
  source.include_dirs = to_list(given.include_dirs, "include_dirs", to_path);
  source.headers =
      to_map(given.headers, "headers", [](py::handle text) { return to_text(text, "a header's text"); });
  source.instantiate = to_texts(given.instantiate, "instantiate");
  if (!given.written_for.is_none()) source.written_for = to_text(given.written_for, "written_for");
  source.backend_options = to_map(given.backend_options, "backend_options", [](py::handle own) {
    return to_texts(own, "each value of backend_options");
  });
  source.link = to_list(given.link, "link", [](py::handle other) {
    if (!is_box<Ref<Program>>(other)) throw py::type_error("link takes a list of Programs");
    const Source* linked = unwrap<Program>(other)->source();
    if (!linked) throw py::value_error("link takes programs made from source, not loaded ones");
    return *linked;
  });
  return source;
}

std::string to_target(py::handle target) { return target.is_none() ? "" : to_text(target, "target"); }

void save(Program& program, py::handle path, py::handle targets, py::handle progress) {
  const std::string file = to_path(path);
  const auto list = to_texts(targets, "targets");
  if (list.empty() && !targets.is_none())
    throw py::value_error("targets is empty: name some, as in ['sm_90', 'gfx942']");
  program.save(file, list, [&](const std::string& target, std::size_t done, std::size_t total) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none()) progress(target, done, total);
  });
}

template <class Strings>
py::list as_bytes(const Strings& strings) {
  py::list list;
  for (const std::string& text : strings) list.append(py::bytes(text));
  return list;
}

py::dict as_bytes(const std::map<std::string, std::string>& map) {
  py::dict dict;
  for (const auto& [name, text] : map) dict[py::bytes(name)] = py::bytes(text);
  return dict;
}

py::object or_none(std::optional<int> number) { return number ? py::object(py::int_(*number)) : py::none(); }

/// Source travels with its headers, so that each worker compiles it for its own device.
py::tuple state_of(const Source& source) {
  py::dict backend_options;
  for (const auto& [name, options] : source.backend_options)
    backend_options[py::bytes(name)] = as_bytes(options);
  py::list link;
  for (const Source& other : source.link) link.append(state_of(other));
  return py::make_tuple(
      py::bytes(source.text), py::bytes(source.name), as_bytes(source.options), as_bytes(source.defines),
      as_bytes(source.include_dirs), as_bytes(source.headers), as_bytes(source.instantiate),
      py::dict(py::arg("warp_size") = or_none(source.warp_size), py::arg("written_for") = source.written_for,
               py::arg("backend_options") = backend_options, py::arg("link") = link));
}

py::tuple state_of(Program& program) {
  return program.source() ? state_of(*program.source())
                          : py::tuple(py::make_tuple(py::bytes(program.to_bytes())));
}

Source source_of(const py::tuple& state) {
  // Later settings go by name, and the first release's pickles have none.
  const py::object get = (state.size() > 7 ? py::dict(state[7]) : py::dict()).attr("get");
  const py::object warp_size = get("warp_size"), written_for = get("written_for"),
                   backend_options = get("backend_options");
  Source source = to_source({state[2], state[3], state[4], state[5], state[6], warp_size, written_for,
                             backend_options, py::none()});
  source.text = to_text(state[0], "source");
  source.name = to_text(state[1], "name");
  source.link =
      to_list(get("link"), "link", [](py::handle other) { return source_of(other.cast<py::tuple>()); });
  return source;
}

Ref<Program> restore(const py::tuple& state) {
  if (state.size() == 1) {
    const std::string saved = to_text(state[0], "a saved program");
    return unlocked([&] { return Program::from_bytes(saved); });
  }
  Source source = source_of(state);
  return unlocked([&] { return Program::create(std::move(source)); });
}

Ref<Program> from_binary(py::handle given, py::handle texts) {
  const auto signatures =
      to_map(texts, "signatures", [](py::handle text) { return to_text(text, "a signature"); });
  if (!PyObject_CheckBuffer(given.ptr())) {
    const std::string path = to_path(given);
    return unlocked([&] { return Program::from_binary_file(path, signatures); });
  }
  const std::string file = checked<py::bytes>(PyBytes_FromObject(given.ptr()));
  return unlocked([&] { return Program::from_binary(file, signatures); });
}

void bind_program(py::module_& module) {
  const auto options = py::arg("options") = py::tuple();
  const auto defines = py::arg("defines") = py::none();
  const auto include_dirs = py::arg("include_dirs") = py::tuple();
  const auto headers = py::arg("headers") = py::none();
  const auto instantiate = py::arg("instantiate") = py::tuple();
  const auto warp_size = py::arg("warp_size") = py::none();
  const auto written_for = py::arg("written_for") = py::none();
  const auto backend_options = py::arg("backend_options") = py::none();
  const auto link = py::arg("link") = py::tuple();
  const auto target = py::arg("target") = py::none();
  using H = py::handle;

  static PyMethodDef kernel =
      fast_call("kernel", call_kernel,
                "kernel($self, name, *template_arguments, target=None)\n--\n\n"
                "{str, DType | int | str, str | None -> Kernel} A plain, namespaced, extern \"C\" or "
                "template kernel. A template's arguments are part of the "
                "name, or follow it as dtypes, integers, bools or C++ text. Compiles for `target`, or the "
                "working device, to check the name; the kernel runs on every other device too.");
  Class<Ref<Program>>(module, "orochi_py.Program",
                      "One CUDA-style C++ source for every back end, compiled when first needed and loaded "
                      "once in each context.")
      .constructor(
          "{str | bytes, Iterable[str], Mapping[str, MacroValue] | None, Iterable[Path], Mapping[str, str] | "
          "None, Iterable[str], str, int | None, str | None, Mapping[str, Iterable[str]] | None, "
          "Iterable[Program] -> Self}",
          [](H text, H options, H defines, H include_dirs, H headers, H instantiate, H name, H warp_size,
             H written_for, H backend_options, H link) {
            Source source = to_source({options, defines, include_dirs, headers, instantiate, warp_size,
                                       written_for, backend_options, link});
            source.text = to_text(text, "source; for a file use Program.from_file");
            source.name = to_text(name, "name");
            return unlocked([&] { return Program::create(std::move(source)); });
          },
          py::arg("source"), py::kw_only(), options, defines, include_dirs, headers, instantiate,
          py::arg("name") = Source{}.name, warp_size, written_for, backend_options, link)
      .def_static(
          "from_file",
          "{Path, Iterable[str], Mapping[str, MacroValue] | None, Iterable[Path], Mapping[str, str] | None, "
          "Iterable[str], int | None, str | None, Mapping[str, Iterable[str]] | None, Iterable[Program] -> "
          "Program} A program from a source file, whose folder is searched for "
          "includes first.",
          [](H path, H options, H defines, H include_dirs, H headers, H instantiate, H warp_size,
             H written_for, H backend_options, H link) {
            Source settings = to_source({options, defines, include_dirs, headers, instantiate, warp_size,
                                         written_for, backend_options, link});
            const std::string file = to_path(path);
            return unlocked([&] { return Program::from_file(file, std::move(settings)); });
          },
          py::arg("path"), py::kw_only(), options, defines, include_dirs, headers, instantiate, warp_size,
          written_for, backend_options, link)
      .def_static("from_binary",
                  "{Path | bytes, Mapping[str, str] | None -> Program} A cubin, fatbin, PTX or AMD code "
                  "object that another tool made. "
                  "Launches are checked by the mangled name, or by `signatures`, as in `{\"axpy\": \"float*, "
                  "const float*, float, int\"}`; failing both, by the sizes in the binary.",
                  from_binary, py::arg("path_or_bytes"), py::kw_only(), py::arg("signatures") = py::none())
      .def_static(
          "load", "{Path -> Program} A program from a file that `save` wrote. It needs no compiler.",
          [](H path) {
            const std::string file = to_path(path);
            return unlocked([&] { return Program::load(file); });
          },
          py::arg("path"))
      .def("save",
           "{Path, Iterable[str] | None, Callable[[str, int, int], object] | None -> None} Writes binaries "
           "and signatures for `targets` to one file; no GPU is needed.\n"
           "`progress(target, done, total)` is called before each is built.",
           save, py::arg("path"), py::arg("targets") = py::none(), py::kw_only(),
           py::arg("progress") = py::none())
      .property("name", "{str} The file name that compile errors show.",
                [](Program& self) { return lenient_str(self.name()); })
      .property("warp_size",
                "{int | None} The lanes that it asks a warp to have: 32, 64, or None for the device's own.",
                [](Program& self) { return or_none(self.warp_size()); })
      .property("targets", "{list[str]} Those it was saved for, or has been compiled for so far.",
                [](Program& self) { return self.targets(); })
      .def(
          "compile",
          "{str | None -> str} Compiles now, for `target` or the working device, and gives the compiler's "
          "warnings.",
          [](Program& self, H target) { return lenient_str(self.compile(to_target(target))); }, target)
      .def(
          "kernel_names", "{str | None -> list[str]} The names of all its kernels.",
          [](Program& self, H target) { return self.kernel_names(to_target(target)); }, py::kw_only(), target)
      .def_raw(kernel)
      .def(
          "symbol",
          "{str, DType, Context | None -> Buffer} A `__device__` or `__constant__` variable, as a flat "
          "Buffer.",
          [](Program& self, H name, H dtype, Context* context) {
            const std::string variable = to_text(name, "name");
            const DType element = to_dtype(dtype);
            return unlocked([&] { return self.symbol(variable, element, context); });
          },
          py::arg("name"), py::arg("dtype"), py::kw_only(), py::arg("context") = py::none())
      .def("__reduce__", "", [](H self) { return reduced(self, state_of(*unwrap<Program>(self))); })
      .def_static("_restore", "", restore, py::arg("state"))
      .def("__repr__", "",
           [](Program& self) { return lenient_str("<orochi_py.Program " + self.name() + ">"); });
}

}  // namespace

void bind_programs(py::module_& module) {
  bind_program(module);
  cache_info_type = define_record(module, "CacheInfo", "directory entries bytes limit hits compilations",
                                  "{str, int, int, int, int, int} The disk cache of compiled kernels. `hits` "
                                  "and `compilations` count this process's.");
  def(module, "cache_info", "{-> CacheInfo} What the disk cache of compiled kernels holds.", [] {
    const CacheInfo info = unlocked(cache_info);
    const py::object directory = py::module_::import("os").attr("fsdecode")(py::bytes(info.directory));
    return cache_info_type(directory, info.entries, info.bytes, info.limit, info.hits, info.compilations);
  });
  def(module, "clear_cache", "{-> None} Removes the disk cache's entries, and nothing else in its folder.",
      clear_cache, NoGil());
}

}  // namespace oro::python
