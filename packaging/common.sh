# shellcheck shell=bash
# What the Debian package and the tarball share. The caller sets `build`, the CMake folder of its flavour.

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
umask 022

die() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# build_assay CMAKE_FLAG...: optimised as the tested build is, with the libraries linked statically.
build_assay() {
    command -v dpkg-query >/dev/null || die "it takes the libraries and their licences from Debian: run it on Debian 12"
    cmake -S "$source_folder" -B "${build:?}" --log-level=WARNING -DASSAY_STATIC_LIBRARIES=ON \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG' -DCMAKE_RULE_MESSAGES=OFF "$@"
    cmake --build "$build" --parallel "${JOBS:-$(nproc)}"
}

assay_version() {
    "$build/assay" --version | cut -d ' ' -f 2
}

# The Debian packages whose archives are linked in.
linked_packages() {
    xargs -r realpath <"$build/static-libraries.txt" | xargs -r dpkg-query --search | cut -d : -f 1 | sort -u
}

# "SOURCE (= VERSION)" for each of them.
linked_sources() {
    # shellcheck disable=SC2016
    linked_packages | xargs -r dpkg-query --show --showformat '${source:Package} (= ${source:Version})\n'
}

# copy_licences FOLDER: each library's copyright file, and the common licences that those refer to.
copy_licences() {
    local package
    mkdir -p "$1"
    for package in $(linked_packages); do
        cp "/usr/share/doc/$package/copyright" "$1/${package%-dev}.txt"
    done
    grep -hoE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$1"/*.txt | sort -u | xargs -r cp -L -t "$1"
    {
        echo "assay holds these libraries, as Debian 12 builds them. Their sources are at https://snapshot.debian.org."
        echo "To link it with another version of one, build it from its source: see docs/install.md."
        echo
        linked_sources
    } >"$1/README"
}

# stage PREFIX: installs a stripped copy there, with the licences.
stage() {
    cmake --install "$build" --strip --prefix "$1" >/dev/null
    copy_licences "$1/share/doc/assay/licenses"
    chmod -R u=rwX,go=rX "$1"
}
