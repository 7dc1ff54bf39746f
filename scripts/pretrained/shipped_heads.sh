#!/usr/bin/env bash
# Fits a shipped head: shipped_heads.sh DATA LANGUAGE TAGGER OUT. DATA: docs/pretrained-results.md.
set -euo pipefail
data=$1/en-$2 language=$2 tagger=$3 out=$4
case $language in de) news=8000 epochs=6 ;; *) news=4000 epochs=4 ;; esac
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for side in en "$language"; do
    {
        cat "$data/tatoeba.train.$side"
        tail -n "$news" "$data/news.train.$side"
    } >"$work/train.$side"
done
lasyn graft google-t5/t5-small --train "$work/train" --source-lang en --target-lang "$language" \
    --tagger "$tagger" --epochs 5 --out "$out"
[[ $language != ro ]] || exit 0 # its tagger has no morphology to learn from
# The parser reads no base, so it can afford all the text.
python "$(dirname "$0")/add_parser.py" "$out" "$tagger" "$data"/{tatoeba,news}.train."$language" \
    --epochs "$epochs"
