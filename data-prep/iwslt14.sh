#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: iwslt14.sh [--from PATH] [--out DIR] [--source-lang de] [--target-lang en] [FLAGS...]

Prepares IWSLT14 (TED and WIT3, Cettolo et al. 2014; CC BY-NC-ND 3.0), lowercased, with 10,000
pieces. Every 23rd pair validates; the test split joins the dev and tst files. The raw text is
kept in DIR/raw. PATH is the archive, such as de-en.tgz, or its unpacked folder; pairs other than
German and English need it. FLAGS go to `lasyn prepare`.
TEXT
}

# shellcheck source=data-prep/text.sh
source "$(dirname -- "$0")/text.sh"
parse_text_args de en "$@"
OUT=${OUT:-data/iwslt14-$SRC-$TGT}

stage
if [[ -z $FROM ]]; then
    [[ $SRC$TGT == deen || $SRC$TGT == ende ]] || die "$SRC-$TGT needs --from PATH"
    FROM=$STAGE/de-en.tgz
    download https://dl.fbaipublicfiles.com/fairseq/data/iwslt14/de-en.tgz "$FROM"
    (($(wc -c <"$FROM") == 19982877)) || die "the download is not the 19,982,877 bytes expected"
fi
unpack "$FROM" "$STAGE/in"
found=$(find "$STAGE/in" \( -name "train.tags.$SRC-$TGT.$SRC" -o -name "train.tags.$TGT-$SRC.$SRC" \) \
    -print -quit)
[[ -n $found ]] || die "$FROM has no train.tags.$SRC-$TGT.$SRC"
folder=${found%/*} train=${found%.*}
pair=${train##*.}

raw=$STAGE/out/raw
mkdir -- "$raw"
side_by_side "$train.$SRC" "$train.$TGT" |
    LC_ALL=C awk '!/^ *<(url|talkid|keywords)>/' |
    LC_ALL=C sed -E 's/<\/?(title|description)>//g' |
    keep_lengths 175 1.5 |
    split_pairs 23 "$raw"
for language in "$SRC" "$TGT"; do
    files=()
    for name in TED.dev2010 TEDX.dev2012 TED.tst2010 TED.tst2011 TED.tst2012; do
        file=$folder/IWSLT14.$name.$pair.$language.xml
        # Only some language pairs have TEDx talks.
        [[ -f $file || $name != TEDX* ]] || continue
        [[ -f $file ]] || die "$FROM has no ${file##*/}"
        files+=("$file")
    done
    segments "${files[@]}" >"$raw/test.$language"
done
prepare_splits --lowercase --vocab-size 10000
