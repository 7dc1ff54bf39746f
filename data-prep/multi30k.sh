#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: multi30k.sh [--from PATH] [--out DIR] [--source-lang de] [--target-lang en] [FLAGS...]

Prepares Multi30k (Elliott et al. 2016, 2017; non-commercial use) in de, en or fr, lowercased,
with 6,000 pieces. The test split is test 2016, and the raw text is kept in DIR/raw.
PATH is a folder with train.de.gz, val.de.gz and so on. FLAGS go to `lasyn prepare`.
TEXT
}

# shellcheck source=data-prep/text.sh
source "$(dirname -- "$0")/text.sh"
parse_text_args de en "$@"
OUT=${OUT:-data/multi30k-$SRC-$TGT}

COMMIT=a3d2e0d26b56f3846f66a952536ffed4e401d05a
URL=https://raw.githubusercontent.com/multi30k/dataset/$COMMIT/data/task1/raw
# Of the text, so that a copy may be plain or gzipped in any way.
declare -A SUMS=(
    [test_2016_flickr.de]=4be6b5b3236b79c25475c6bb829800a7ce559e9ba7a1f6c2394fe4d40be46d16
    [test_2016_flickr.en]=399a4382932c1aadd3ceb9bef1008d388a64c76d4ae4e9d4728c6f4301cac182
    [test_2016_flickr.fr]=cb3160d69b002bb638e66cc7612fcd56cb0af82eadc9c142dedc438afb885ef6
    [train.de]=2c2b73fd2b548fbcde3a875e0a78d6ee94d498bfdee6bd3eae3945779e9ddf72
    [train.en]=460a15fbd157e34a7a9957ee388c1ca247fe47af3ef25fb50442af6c274e0fc6
    [train.fr]=5925a3c18f1587b6b54b87743106e6e8ab93618edb6f65d19eac0621f853a10d
    [val.de]=660e09eb7e1da2f856ea13ee5ad3cf6d36b3d5b0b733c857e94c5747a3dfc660
    [val.en]=1f2a23d992769b5b3d209b0a10dd0b77c08cceb1f20dfb97ed0aafa49d107227
    [val.fr]=5304e444d842e962b2dda4d816b70b22a1765b15401642b7ca37a67477e708dc
)

stage
mkdir -- "$STAGE/out/raw"
for language in "$SRC" "$TGT"; do
    for names in train:train val:valid test_2016_flickr:test; do
        name=${names%:*}.$language text=$STAGE/out/raw/${names#*:}.$language
        [[ -v SUMS[$name] ]] || die "Multi30k has de, en and fr, not $language"
        file=${FROM:-$STAGE}/$name.gz
        [[ -n $FROM ]] || download "$URL/$name.gz" "$file"
        [[ -f $file ]] || file=${file%.gz}
        [[ -f $file ]] || die "$FROM has no $name or $name.gz"
        gzip -dcf <"$file" >"$text" || die "$file is damaged"
        if [[ -z $FROM ]]; then
            verify "$text" "${SUMS[$name]}"
        elif [[ $(sha256 "$text") != "${SUMS[$name]}" ]]; then
            echo "${0##*/}: warning: $file is not the published file; scores will differ" >&2
        fi
    done
done
prepare_splits --lowercase --vocab-size 6000
