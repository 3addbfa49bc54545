// The survey gives each kernel's symbol. From that we spell its address in C++, and the build compiles the
// source again with a signature probe for each address. For a plain source the addresses are guessed instead.
#include "compile/kernels.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "compile/fields.hpp"
#include "compile/guess.hpp"
#include "compile/lexer.hpp"
#include "compile/names.hpp"
#include "compile/signature.hpp"
#include "compile/text.hpp"
#include "orochi_py/errors.hpp"

namespace oro::compile {
namespace {

using backends::CompileRequest;
using backends::CompileResult;

struct Spelling {
  std::string name;
  std::string address;
};

struct Kernel {
  std::string symbol;
  std::vector<std::string> aliases;
  std::deque<Spelling> spellings;  ///< The first is in use; the others are tried if it does not compile.
};

using Kernels = std::vector<Kernel>;

Declaration declaration_of(const std::string& symbol) {
  return split_declaration(demangle(symbol).value_or(""));
}

/// An extern "C" symbol does not tell its namespace, so the places where the name appears are tried.
Scopes scopes_of_c_symbols(const std::vector<std::string>& symbols, const CompileRequest& request) {
  Scopes scopes;
  for (const std::string& symbol : symbols) {
    if (!declaration_of(symbol).parameters) scopes[symbol];
  }
  if (scopes.empty()) return scopes;
  find_scopes(request.text, scopes);
  for (const auto& header : request.headers) find_scopes(header.second, scopes);
  for (auto& [symbol, found] : scopes) {
    if (std::find(found.begin(), found.end(), "") == found.end()) found.emplace_back();
  }
  return scopes;
}

std::deque<Spelling> spell(const std::string& symbol, const Scopes& c_symbols) {
  const Declaration declared = declaration_of(symbol);
  if (!declared.parameters) {
    std::deque<Spelling> spellings;
    for (const std::string& scope : c_symbols.at(symbol))
      spellings.push_back({scope + symbol, ("&::" + scope).append(symbol)});
    return spellings;
  }
  const std::string name = with_vector_names(declared.name);
  const std::string address = "&::" + declared.name;
  // The cast picks one of several overloads, but not every type can be named.
  return {{name, "static_cast<void (*)(" + joined(*declared.parameters) + ")>(" + address + ")"},
          {name, address}};
}

Kernels survey(CompileRequest request, const std::vector<std::string>& instantiate,
               backends::Compiler& compiler) {
  std::vector<std::string> instances;
  std::set<std::string> seen;
  for (const std::string& name : instantiate) {
    if (!seen.insert(name).second) continue;
    instances.push_back(name);
    request.kernels.push_back("&" + name);
  }
  CompileResult found = compiler.survey(request);
  if (found.crashed && !instances.empty()) {
    // NVRTC crashes on an instance of a template that has a mistake, and reports the mistake if asked for
    // none.
    request.kernels.clear();
    if (const CompileResult bare = compiler.survey(request); !bare.ok) fail(request, bare.log);
    found.log += "\nIt compiles without the instances " + joined(instances) + ".";
  }
  if (!found.ok) fail(request, found.log);

  std::sort(found.defined.begin(), found.defined.end());
  const Scopes c_symbols = scopes_of_c_symbols(found.defined, request);
  Kernels kernels;
  for (const std::string& symbol : found.defined) kernels.push_back({symbol, {}, spell(symbol, c_symbols)});
  for (std::size_t i = 0; i < instances.size(); ++i) {
    const std::string& symbol = found.kernels.at(i);
    const auto kernel =
        std::lower_bound(kernels.begin(), kernels.end(), symbol,
                         [](const Kernel& k, const std::string& wanted) { return k.symbol < wanted; });
    if (kernel == kernels.end() || kernel->symbol != symbol)
      fail(request, "error: cannot instantiate " + instances[i] + ": it is not a kernel");
    kernel->aliases.push_back(instances[i]);
    kernel->spellings = {{kernel->spellings.front().name, request.kernels[i]}};
  }
  return kernels;
}

class Builder {
 public:
  Builder(const CompileRequest& request, backends::Compiler& compiler)
      : request_(request), compiler_(compiler) {}

  Binary run(Kernels kernels) {
    CompileResult result = attempt(kernels);
    if (!result.ok && !kernels.empty()) {
      // The fault is the user's if the source fails without our spellings too.
      if (const CompileResult bare = attempt({}); !bare.ok) fail(request_, bare.log);
      kernels = those_that_compile(std::move(kernels), result.log);
      if (!kernels.empty()) result = attempt(kernels);
    }
    if (!result.ok) fail(request_, result.log);
    return binary_of(kernels, std::move(result));
  }

  /// Nothing unless the image turns out to have just the kernels that were guessed.
  std::optional<Binary> try_guess(const std::vector<std::string>& instantiate) {
    const auto names = guess_kernels(request_.text);
    const auto has_none = [](const auto& header) {
      const auto found = guess_kernels(header.second);
      return found && found->empty();
    };
    if (!names || !std::all_of(request_.headers.begin(), request_.headers.end(), has_none))
      return std::nullopt;
    Kernels kernels;
    for (const std::string& name : *names) kernels.push_back({"", {}, {{name, "&::" + name}}});
    for (const std::string& name : instantiate) kernels.push_back({"", {name}, {{name, "&" + name}}});
    CompileResult result = attempt(kernels);
    std::multiset<std::string> defined;
    for (const std::string& symbol : result.defined) {
      if (!is_probe(symbol)) defined.insert(symbol);
    }
    if (!result.ok || defined != std::multiset(result.kernels.begin(), result.kernels.end()))
      return std::nullopt;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const Declaration declared = declaration_of(result.kernels[i]);
      if (declared.parameters) kernels[i].spellings.front().name = with_vector_names(declared.name);
    }
    return binary_of(kernels, std::move(result));
  }

 private:
  CompileResult attempt(const Kernels& kernels) {
    CompileRequest request = request_;
    request.text.append("\n").append(probe_text());
    for (const Kernel& kernel : kernels) {
      request.kernels.push_back(kernel.spellings.front().address);
      request.probes.push_back(probe_for(request.kernels.back()));
    }
    return compiler_.build(request);
  }

  /// Halves a group that failed with `log`, so that one odd kernel does not take the others with it.
  Kernels those_that_compile(Kernels group, const std::string& log) {
    std::vector<Kernels> parts;
    if (group.size() > 1) {
      const auto middle = group.begin() + static_cast<std::ptrdiff_t>(group.size() / 2);
      parts = {{group.begin(), middle}, {middle, group.end()}};
    } else if (group.front().spellings.size() > 1) {
      group.front().spellings.pop_front();
      parts = {group};
    } else {
      leave_out(group.front(), "its address cannot be taken:\n" + log);
    }
    Kernels kept;
    for (Kernels& part : parts) {
      if (const CompileResult result = attempt(part); !result.ok) part = those_that_compile(part, result.log);
      kept.insert(kept.end(), part.begin(), part.end());
    }
    return kept;
  }

  void leave_out(const Kernel& kernel, const std::string& reason) {
    notes_.append("\n")
        .append(left_out_note)
        .append(kernel.spellings.front().name)
        .append(", as ")
        .append(reason);
  }

  Binary binary_of(const Kernels& kernels, CompileResult result) {
    Binary binary{request_.target, std::move(result.image), {}, {}, {}};
    std::vector<std::string> addresses;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      if (auto parameters = read_probe(result.probes.at(i))) {
        binary.kernels.push_back({kernels[i].spellings.front().name, kernels[i].aliases, result.kernels.at(i),
                                  std::move(*parameters)});
        addresses.push_back(kernels[i].spellings.front().address);
      } else {
        leave_out(kernels[i], "its parameters cannot be passed");
      }
    }
    find_fields(request_, compiler_, addresses, binary.kernels);
    add_variables(result.variables, binary);
    binary.log = to_utf8(result.log + notes_);
    return binary;
  }

  const CompileRequest& request_;
  backends::Compiler& compiler_;
  std::string notes_;
};

}  // namespace

void add_variables(const std::vector<backends::Variable>& variables, Binary& binary) {
  for (const backends::Variable& variable : variables) {
    const bool is_compilers_own =
        starts_with(variable.symbol, "_ZZ") || starts_with(variable.symbol, "_ZT") ||
        !std::all_of(variable.symbol.begin(), variable.symbol.end(), is_word_letter);
    if (is_compilers_own) continue;
    binary.variables.push_back({with_vector_names(demangle(variable.symbol).value_or(variable.symbol)),
                                variable.symbol, variable.size});
  }
}

void fail(const CompileRequest& request, const std::string& raw_log) {
  const std::string log = to_utf8(raw_log);
  throw CompileError(request.name + " did not compile for " + request.target + ":\n" + log, log);
}

Binary compile_kernels(const CompileRequest& request, const std::vector<std::string>& instantiate,
                       backends::Compiler& compiler) {
  if (auto binary = Builder(request, compiler).try_guess(instantiate)) return std::move(*binary);
  return Builder(request, compiler).run(survey(request, instantiate, compiler));
}

}  // namespace oro::compile
