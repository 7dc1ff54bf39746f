#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: wmt14.sh [--from PATH] [--out DIR] [--source-lang en] [--target-lang de] [FLAGS...]

Prepares WMT14 English-German from statmt.org, cased, with 40,000 pieces. Every 100th pair
validates; the test split is newstest2014. The raw text is kept in DIR/raw. PATH is a folder with
the four archives; without it they are downloaded to DIR.downloads. FLAGS go to `lasyn prepare`.
TEXT
}

# shellcheck source=data-prep/text.sh
source "$(dirname -- "$0")/text.sh"
parse_text_args en de "$@"
OUT=${OUT:-data/wmt14-$SRC-$TGT}
[[ $SRC$TGT == deen || $SRC$TGT == ende ]] || die "the languages must be en and de"

stage
mkdir -- "$STAGE/in" "$STAGE/out/raw"
# take ARCHIVE PATTERN: unpacks the matching files; tar checks gzip's checksum on the way.
take() {
    local file=${FROM:-$OUT.downloads}/${1##*/}
    [[ -n $FROM ]] || download "https://www.statmt.org/$1" "$file"
    [[ -f $file ]] || die "$FROM has no ${1##*/}"
    tar --force-local -xzf "$file" -C "$STAGE/in" --transform 's|.*/||' --wildcards "$2" ||
        die "$file is damaged, or has no $2"
}
take wmt13/training-parallel-europarl-v7.tgz '*europarl-v7.de-en.*'
take wmt13/training-parallel-commoncrawl.tgz '*commoncrawl.de-en.*'
take wmt14/training-parallel-nc-v9.tgz '*news-commentary-v9.de-en.*'
take wmt14/test-full.tgz '*newstest2014-deen-*'

for corpus in europarl-v7 commoncrawl news-commentary-v9; do
    side_by_side "$STAGE/in/$corpus.de-en.$SRC" "$STAGE/in/$corpus.de-en.$TGT"
done | keep_lengths 250 1.5 | split_pairs 100 "$STAGE/out/raw"
segments "$STAGE/in/newstest2014-deen-src.$SRC.sgm" >"$STAGE/out/raw/test.$SRC"
segments "$STAGE/in/newstest2014-deen-ref.$TGT.sgm" >"$STAGE/out/raw/test.$TGT"
prepare_splits --vocab-size 40000
