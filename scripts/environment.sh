# Sourced by the other scripts: finds Python and Java, and keeps the project's own .venv up to date.
# Progress goes to standard error. Written for bash 3.2, which macOS ships.

project=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
venv=$project/.venv

say() { echo "$*" >&2; }

fail() {
    say "$*"
    exit 1
}

python_is_recent() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

find_python() {
    local name
    for name in python3 python python3.{11..20}; do
        if python_is_recent "$name"; then
            "$name" -c 'import sys; print(sys.executable)'
            return
        fi
    done
    fail "mtm needs Python 3.11 or later, and PATH has none: install it, then run this again."
}

java_is_recent() {
    local pattern='version "([0-9]+)'
    [[ $("$1" -version 2>&1) =~ $pattern ]] && ((BASH_REMATCH[1] >= 17))
}

install_java() {
    local client
    # A client that was set up as a shell function is known to scripts only by these variables.
    for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        command -v "$client" >/dev/null || continue
        say "Found no Java 17 or later: installing one from conda-forge into $project/.java"
        rm -rf "$project/.java"
        "$client" create --yes --quiet --prefix "$project/.java" --override-channels --channel conda-forge \
            'openjdk>=17,<22' >&2 && java_is_recent "$project/.java/bin/java" && return
        fail "$client could not install Java: install Java 17 or later yourself, then run this again."
    done
    fail "Spark needs Java 17 or later: install it (for example 'apt install default-jre-headless' or" \
        "'brew install --cask temurin@21') or set JAVA_HOME to its folder, then run this again."
}

# The same order as mtm/engine/spark/java.py, which cannot run until the slow install is over.
ensure_java() {
    if [[ -n ${JAVA_HOME:-} ]] && java_is_recent "$JAVA_HOME/bin/java"; then
        return
    fi
    unset JAVA_HOME
    java_is_recent java && return
    java_is_recent "$project/.java/bin/java" || install_java
    export JAVA_HOME=$project/.java
}

# ensure_venv [EXTRA]: installs the project, editable, unless .venv has it from this very pyproject.toml.
ensure_venv() {
    local extra=${1:-} python
    # A virtual environment holds absolute paths, so one that was moved or copied with the checkout is made again.
    if ! python_is_recent "$venv/bin/python" || [[ -f $venv/made-for && ! $(<"$venv/made-for") -ef $project ]]; then
        python=$(find_python)
        say "Making $venv"
        if ! "$python" -m venv --clear "$venv" >/dev/null; then
            rm -rf "$venv"
            fail "$python cannot make a virtual environment: on Debian or Ubuntu, 'apt install python3-venv'."
        fi
    fi
    echo "$project" >"$venv/made-for"

    local installed=$venv/installed${extra:+-$extra}.toml
    cmp -s "$project/pyproject.toml" "$installed" && return
    say "Installing mtm and its libraries; the first time, Spark's download takes a few minutes"
    "$venv/bin/python" -c 'import pip' 2>/dev/null || "$venv/bin/python" -m ensurepip >/dev/null # uv leaves pip out
    (cd "$project" && pip_install "$venv" --editable ".${extra:+[$extra]}")
    cp "$project/pyproject.toml" "$venv/installed.toml"
    cp "$project/pyproject.toml" "$installed"
}

# pip_install VENV ARGUMENT...: with --use-pep517 an older pip, too, caches the wheel that it builds for pyspark.
pip_install() {
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --use-pep517 "${@:2}" >&2
}
