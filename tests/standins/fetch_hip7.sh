#!/usr/bin/env bash
# Unpacks HIP 7 from Debian experimental into a folder, for OROCHI_TEST_HIP_PREFIX. It installs nothing.
# Debian keeps only its newest version there, so this cannot be pinned, and CI does not run it.
#
#   tests/standins/fetch_hip7.sh FOLDER [PYTHON]
#
# Those libraries need a newer C library than a stable system has. So FOLDER/bin/python is PYTHON's shared
# library behind a program that is linked against the one in FOLDER; other programs keep the system's.
set -euo pipefail
prefix=$(realpath -m "${1:?name a folder}")
python=$(realpath --no-symlinks "$(command -v "${2:-python3}")")
scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT
mkdir -p "$prefix/bin" "$scratch"/{lists/partial,cache,parts} && cd "$scratch"

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
printf "deb ${mirror:?run apt-get update first} %s main\n" experimental unstable >sources.list
touch status
cat >apt.conf <<END
#clear APT::Update;
#clear DPkg;
Dir::State "$scratch"; Dir::State::status "$scratch/status"; Dir::Cache "$scratch/cache";
Dir::Etc::sourcelist "$scratch/sources.list"; Dir::Etc::sourceparts "$scratch/parts";
APT::Sandbox::User "$(id -un)";
END
apt-get -qq -c apt.conf update
apt-get -qq -c apt.conf -t experimental download libamdhip64-7 libhiprtc7 libhiprtc-builtins7 libamd-comgr3 \
  libllvm22 libclang-common-22-dev libc6 libgcc-s1 libstdc++6 libedit2 libbsd0 libmd0 libtinfo6 libffi8 zlib1g \
  libxml2-16 libz3-4 libzstd1
for package in *.deb; do dpkg-deb -x "$package" "$prefix"; done

libraries=$prefix/usr/lib/x86_64-linux-gnu
ln -sfn "$libraries" "$prefix/lib"
ln -sfn "$libraries" "$prefix/usr/lib/lib" # Where libLLVM looks for what it needs.

setting() { "$python" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"; }
echo 'int Py_BytesMain(int, char**); int main(int n, char** words) { return Py_BytesMain(n, words); }' |
  cc -x c - -o "$prefix/bin/python" -L"$(setting LIBDIR)" -l"python$(setting LDVERSION)" \
    -Wl,--dynamic-linker="$libraries/ld-linux-x86-64.so.2",--disable-new-dtags \
    -Wl,-rpath="$libraries:$(setting LIBDIR)",--no-as-needed \
    -l:libstdc++.so.6 -l:libgcc_s.so.1 -lm -l:libdl.so.2 -l:libpthread.so.0 -l:librt.so.1 -l:libutil.so.1
ls "$libraries"/libamdhip64.so.7.*
