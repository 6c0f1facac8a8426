# shellcheck shell=bash
# Shared by the scripts and .ci/run: each function installs what is missing, and says so.

ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
TOOLS="$ROOT/.tools"
VENV="$ROOT/.venv"
export PATH="$PATH:$TOOLS/conda/bin"

say() { echo "owl: $*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else have sudo && sudo "$@"; fi
}

from_apt() {
    have apt-get || return 1
    say "installing $* with apt"
    # One broken source fails the update, although the packages that we need may be there.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

from_brew() {
    have brew || return 1
    say "installing $* with Homebrew"
    brew install "$@"
}

from_conda() {
    local manager action=create
    manager="$(type -P micromamba mamba conda | head -n 1)" || true
    [ -n "$manager" ] || return 1
    [ -d "$TOOLS/conda/conda-meta" ] && action=install
    say "installing $* from conda-forge into $TOOLS/conda"
    "$manager" "$action" --yes --quiet --prefix "$TOOLS/conda" --override-channels --channel conda-forge "$@"
}

cannot_install() {
    say "could not install $1 with apt, Homebrew or conda-forge. Install it, then run this again."
    return 1
}

need_uv() {
    # Asking for its version also catches a version manager's shim that leads nowhere.
    for UV in "$TOOLS/uv/bin/uv" uv; do
        "$UV" --version >/dev/null 2>&1 && return
    done
    say "installing uv with pip into $TOOLS/uv"
    if ! python3 -m venv --clear "$TOOLS/uv" >/dev/null 2>&1; then
        from_apt python3 python3-venv || from_brew python || cannot_install "Python 3 with its venv module"
        python3 -m venv --clear "$TOOLS/uv"
    fi
    "$TOOLS/uv/bin/pip" install --quiet --disable-pip-version-check uv
    UV="$TOOLS/uv/bin/uv"
}

need_redis() {
    have redis-server || have valkey-server ||
        from_apt redis-server || from_brew redis || from_conda redis-server || cannot_install Redis
}

# Takes uv's choice of groups and extras. It removes nothing, so a chat leaves the test tools in place.
need_packages() {
    need_uv
    [ -x "$VENV/bin/owl" ] || say "installing OWL and its Python packages into $VENV"
    local mirror="${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-${PIP_INDEX_URL:-}}}"
    if [ -z "$mirror" ]; then
        UV_PROJECT_ENVIRONMENT="$VENV" "$UV" sync --project "$ROOT" --locked --inexact --quiet "$@"
        return
    fi
    # The lock holds PyPI's own addresses, so a mirror is asked for the same versions and hashes instead.
    "$UV" venv --project "$ROOT" --quiet --allow-existing "$VENV"
    "$UV" export --project "$ROOT" --frozen --quiet "$@" |
        UV_DEFAULT_INDEX="$mirror" "$UV" pip install --directory "$ROOT" --python "$VENV" --quiet -r -
}

need_monitoring() {
    have promtool || from_apt prometheus || from_brew prometheus || cannot_install Prometheus
    have amtool || from_apt prometheus-alertmanager || cannot_install Alertmanager
}

# Each is tried on our file, since Debian 12's is too old to read it and conda-forge's gives no version.
# tests/support/compose.py looks in the same places.
need_compose() {
    local trial=(--project-directory "$ROOT/deploy" --file "$ROOT/docker-compose.yml" config)
    {
        docker compose "${trial[@]}" || "$TOOLS/conda/bin/docker-compose" "${trial[@]}" || docker-compose "${trial[@]}"
    } >/dev/null 2>&1 ||
        from_conda 'docker-compose>=2.24' || from_brew docker-compose || cannot_install "Docker Compose 2.24 or later"
}

need_browser() {
    have chromium || from_apt chromium || from_brew --cask chromium || cannot_install Chromium
}

need_chinese_font() {
    [ "$(uname)" = Darwin ] || [ -n "$(fc-list :lang=zh 2>/dev/null)" ] ||
        from_apt fontconfig fonts-noto-cjk || cannot_install "a Chinese font"
}

need_extras() {
    need_packages --all-extras
    # OpenCV, which OCR uses, links to libraries that a server rarely has.
    "$VENV/bin/python" -c "import cv2" 2>/dev/null ||
        from_apt libgl1 libglib2.0-0 || cannot_install "libGL and GLib"
}
