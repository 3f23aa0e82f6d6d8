# shellcheck shell=sh
# Sourced by scripts/bench and scripts/soak. Builds the benchmark's tests, and sets `program` to their
# executable and `folder` to a temporary folder for their output.
scripts/setup browser node nextest
scripts/install-node-packages
# shellcheck disable=SC2034
program=$(cargo test --workspace --test speed --no-run --message-format=json |
    sed -n 's/.*"executable":"\([^"]*\/speed-[^"]*\)".*/\1/p')
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
MENDWRIGHT_BROWSER=$(command -v "${MENDWRIGHT_BROWSER:-chromium-headless-shell}") ||
    { echo "Name the browser for both tools with MENDWRIGHT_BROWSER." >&2 && exit 1; }
export MENDWRIGHT_BROWSER MENDWRIGHT_MEMORY=update MENDWRIGHT_HEAL=on
export MENDWRIGHT_MEMORY_DIR="$folder/memory" MENDWRIGHT_OUTPUT_DIR="$folder/output"
