# Each target does all of its own set-up, under build/.
#
#   make demo       install the package, and run its demo
#   make test       the quick linters, and the suite on the cpu back end and on both stand-ins
#   make test-all   that, then the rest of what needs no GPU: gfx1100, checks, sanitizers, 3.14t, installs, clang-tidy
#   make test-gpu   the conformance suite, on this machine's NVIDIA or AMD card
#   make lint       the linters and the type checker alone
#   make setup      what `make test-all` needs, for running tests/run.py by hand

PYTHON ?= python3
JOBS ?= $(shell nproc)
# The package's extra: cuda12 for an NVIDIA driver older than CUDA 13.
EXTRA ?= cuda

MAKEFLAGS += --jobs=$(JOBS) --no-print-directory
.DELETE_ON_ERROR:
.PHONY: demo test test-all test-gpu lint setup clean standins asan tsan compile-commands
# Ninja and the linker count the cores themselves.
unexport MAKEFLAGS MFLAGS

export PATH := $(CURDIR)/build/venv/bin:$(PATH)
ifneq ($(shell command -v ccache),)
  export CMAKE_CXX_COMPILER_LAUNCHER := ccache
  export CCACHE_DIR ?= $(CURDIR)/build/ccache
  export CCACHE_BASEDIR := $(CURDIR)
  export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_ctime,include_file_mtime
endif

SOURCES := pyproject.toml CMakeLists.txt $(shell find backends cmake cpp) $(wildcard orochi_py/*.py orochi_py/*.pyi)
VENV := build/venv/ready
PIP := build/venv/bin/python -m pip -qq
RUN := build/venv/bin/python tests/run.py
CONFIGURE := build/venv/bin/cmake --log-level=WARNING -G Ninja -DOROCHI_WERROR=ON
COMPILE := build/venv/bin/ninja --quiet -j $(JOBS) -C
CUDA_INCLUDE := $(CURDIR)/build/nvidia/cu13/include
HIP := $(if $(shell command -v micromamba)$(wildcard build/hip/ready),build/hip/ready)
FREE_THREADED := $(if $(shell command -v micromamba),build/free-threaded/ready)
TESTED := $(VENV) $(HIP) build/hip-headers/ready build/dist/ready standins

demo: build/user/ready
	build/user/bin/orochi-py demo

test: $(TESTED)
	$(RUN) --quick

test-all: test setup
	$(RUN) --slow

test-gpu: build/user/ready
	build/user/bin/python -m pip -qq install pytest pytest-timeout hypothesis
	build/user/bin/orochi-py info
	build/user/bin/python tests/run.py gpu tests/conformance

lint: compile-commands
	$(RUN) lint tidy

setup: $(TESTED) $(FREE_THREADED) asan tsan compile-commands

clean:
	rm -rf build

# The package alone, installed as a user installs it.
build/user/ready: $(SOURCES)
	@echo "Building and installing orochi_py, which takes a few minutes on a small machine"
	$(PYTHON) -m venv build/user
	build/user/bin/python -m pip -qq install ".[$(EXTRA)]"
	@touch $@

$(VENV): requirements-dev.txt
	rm -rf build/venv
	$(PYTHON) -m venv build/venv
	$(PIP) install --no-compile -r requirements-dev.txt
	ln -sfn "$$(build/venv/bin/python -c 'import nvidia; print(*nvidia.__path__)')" build/nvidia
	@touch $@

# AMD's real runtime and compiler.
build/hip/ready:
	rm -rf build/hip
	micromamba create --quiet --yes --prefix "$(CURDIR)/build/hip" --channel conda-forge hip-runtime-amd=6.3.3
	@touch $@

# Triton's wheel carries AMD's HIP 7 headers, against which tests/abi checks our declarations.
build/hip-headers/ready: | $(VENV)
	$(PIP) download --no-deps --dest $(@D) triton==3.9.0
	cd $(@D) && ../venv/bin/cmake -E tar xf triton-*.whl triton/backends/amd/include && rm triton-*.whl
	@touch $@

# The wheel under test is built from the sdist, so one build proves both. It is built inside the unpacked
# source, where ccache sees the same relative paths every time.
build/dist/ready: $(VENV) $(SOURCES)
	rm -rf build/dist && mkdir -p build/dist build/tmp
	TMPDIR="$(CURDIR)/build/tmp" build/venv/bin/pyproject-build --no-isolation --outdir build/dist \
	  -Cbuild-dir=build -Ccmake.define.OROCHI_WERROR=ON >build/dist/log 2>&1 || { cat build/dist/log; exit 1; }
	$(PIP) install --force-reinstall --no-deps build/dist/*.whl
	@touch $@

build/free-threaded/made: requirements-dev.txt | $(VENV) $(HIP)
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --channel conda-forge python-freethreading=3.14 pip
	$(@D)/bin/python -m pip -qq install --no-compile --constraint requirements-dev.txt \
	  numpy pytest pytest-timeout hypothesis pybind11 scikit_build_core
	ln -s "$(CURDIR)/build/nvidia" $(@D)/lib/python3.14t/site-packages/nvidia
	@touch $@

# From the same sdist at the same depth, so that ccache has all but the bindings.
build/free-threaded/ready: build/free-threaded/made build/dist/ready
	rm -rf build/tmp/free-threaded && mkdir -p build/tmp/free-threaded
	tar -xf build/dist/*.tar.gz -C build/tmp/free-threaded
	$(@D)/bin/python -m pip -qq install --no-build-isolation --no-deps --force-reinstall \
	  -Cbuild-dir=build -Ccmake.define.OROCHI_WERROR=ON build/tmp/free-threaded/*
	@touch $@

standins: $(VENV) $(HIP)
	$(CONFIGURE) -S tests/standins -B build/standins -DCMAKE_CXX_FLAGS="-O1 -g1" \
	  -DCUDA_INCLUDE="$(CUDA_INCLUDE)" -DHIP_PREFIX="$(if $(HIP),$(CURDIR)/build/hip)"
	$(COMPILE) build/standins

# The core and its own tests, with no Python. Unoptimized, because compiling takes longer than the tests do.
asan: SANITIZE := address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
tsan: SANITIZE := thread
asan tsan: $(VENV)
	$(CONFIGURE) -S . -B build/$@ -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-g1 -fsanitize=$(SANITIZE)" \
	  -DOROCHI_TESTS=ON -DOROCHI_BULK=ON -DCUDA_INCLUDE="$(CUDA_INCLUDE)"
	$(COMPILE) build/$@

# For clang-tidy, which cannot read GCC's precompiled headers. Nothing is built.
compile-commands: $(VENV)
	$(CONFIGURE) -S . -B build/tidy -DCMAKE_BUILD_TYPE=None -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
	  -DOROCHI_PYTHON=ON -DOROCHI_BULK=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
	  -DPython_EXECUTABLE="$(CURDIR)/build/venv/bin/python" \
	  -Dpybind11_DIR="$$(build/venv/bin/python -m pybind11 --cmakedir)"
