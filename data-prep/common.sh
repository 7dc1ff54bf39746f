# shellcheck shell=bash
# Helpers for the data-prep scripts. Source this file after defining `usage`.

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# parse_args "$@": sets FROM (--from PATH, made absolute), OUT (--out DIR, else what the script
# put there before) and the array ARGS (everything else).
# shellcheck disable=SC2034  # the sourcing script reads these
parse_args() {
    FROM='' OUT=${OUT:-} ARGS=()
    while (($#)); do
        case $1 in
            -h | --help) usage; exit 0 ;;
            --from=* | --out=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; continue ;;
            --from) FROM=${2:?--from needs a path}; shift ;;
            --out) OUT=${2:?--out needs a folder}; shift ;;
            *) ARGS+=("$1") ;;
        esac
        shift
    done
    if [[ -n $FROM ]]; then
        [[ -e $FROM ]] || die "--from $FROM: no such file or folder"
        [[ $FROM == /* ]] || FROM=$PWD/$FROM
    fi
}

# sha256 FILE: prints the checksum.
sha256() {
    local sum
    sum=$(sha256sum <"$1")
    printf '%s\n' "${sum%% *}"
}

# verify FILE SHA256
verify() {
    local found
    found=$(sha256 "$1")
    [[ $found == "$2" ]] || die "$1 has SHA-256 $found, not $2; delete it and try again"
}

# download URL FILE [SHA256]: FILE appears only when whole, and is not fetched twice.
# Without a checksum to compare, prints the one found.
download() {
    local url=$1 file=$2 expected=${3:-}
    if [[ ! -f $file ]]; then
        mkdir -p -- "$(dirname -- "$file")"
        curl --fail --location --retry 3 --progress-bar --output "$file.part" "$url" ||
            die "could not download $url; pass a copy with --from PATH"
        [[ -z $expected ]] || verify "$file.part" "$expected"
        mv -- "$file.part" "$file"
    elif [[ -n $expected ]]; then
        verify "$file" "$expected"
    fi
    [[ -n $expected ]] || printf '%s: SHA-256 %s\n' "$file" "$(sha256 "$file")" >&2
}

# unpack SOURCE DIR: the contents of a zip, a tar archive or a folder, into DIR.
unpack() {
    mkdir -p -- "$2"
    if [[ -d $1 ]]; then
        cp -RL -- "$1/." "$2"
        chmod -R u+w -- "$2"
    elif [[ $1 == *.zip ]]; then
        "${PYTHON:-python3}" -m zipfile --extract "$1" "$2" || die "$1 is not a whole zip archive"
    else
        tar --force-local -xf "$1" -C "$2" || die "$1 is not a whole tar archive"
    fi
}

# stage: makes the scratch folder STAGE beside OUT, removed on exit. Build the result in
# "$STAGE/out", then call publish, so that OUT is never half-written.
stage() {
    OUT=${OUT%/}
    [[ ! -e $OUT || -z $(ls -A -- "$OUT") ]] || die "$OUT is not empty; choose another --out"
    mkdir -p -- "$(dirname -- "$OUT")"
    STAGE=$(mktemp -d -- "$OUT.part.XXXXXX")
    trap 'rm -rf -- "$STAGE"' EXIT
    mkdir -- "$STAGE/out"
}

publish() {
    [[ ! -d $OUT ]] || rmdir -- "$OUT"
    mv -- "$STAGE/out" "$OUT"
    printf 'Wrote %s\n' "$OUT"
}
