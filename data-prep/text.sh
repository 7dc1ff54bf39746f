# shellcheck shell=bash
# Helpers for the text pipelines. Source this file after defining `usage`.

# shellcheck source=data-prep/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# parse_text_args SOURCE TARGET "$@": as parse_args, and sets SRC and TGT from --source-lang and
# --target-lang. ARGS is left with what goes on to `lasyn prepare`.
parse_text_args() {
    SRC=$1 TGT=$2
    parse_args "${@:3}"
    set -- "${ARGS[@]}"
    ARGS=()
    local tagged=''
    while (($#)); do
        case $1 in
            --source-lang=* | --target-lang=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; continue ;;
            --source-lang) SRC=${2:?--source-lang needs a language}; shift ;;
            --target-lang) TGT=${2:?--target-lang needs a language}; shift ;;
            --tagger* | --no-tags) tagged=1; ARGS+=("$1") ;;
            *) ARGS+=("$1") ;;
        esac
        shift
    done
    if [[ -z $tagged ]]; then
        case $TGT in
            en) ARGS+=(--tagger en_core_web_sm) ;;
            *) ARGS+=(--tagger "${TGT}_core_news_sm") ;;
        esac
    fi
}

# side_by_side SOURCE_FILE TARGET_FILE: one tab-separated pair a line.
side_by_side() {
    local one two
    one=$(awk 'END { print NR }' <"$1") two=$(awk 'END { print NR }' <"$2")
    ((one == two)) || die "${1##*/} has $one lines but ${2##*/} has $two"
    paste <(tr '\t\r' '  ' <"$1") <(tr '\t\r' '  ' <"$2")
}

# keep_lengths MOST RATIO: passes pairs with 1 to MOST tokens a side, within RATIO of each other.
# Punctuation counts as tokens, which is close to the Moses tokeniser of the usual recipes.
keep_lengths() {
    LC_ALL=C awk -F '\t' -v most="$1" -v ratio="$2" '
        function tokens(text, parts) {
            gsub(/\047/, " &", text)
            gsub(/[,.;:?!()"]/, " & ", text)
            return split(text, parts, " ")
        }
        { s = tokens($1); t = tokens($2) }
        s && t && s <= most && t <= most && s <= ratio * t && t <= ratio * s'
}

# split_pairs EVERY RAW: writes RAW/{train,valid}.{SRC,TGT}; every EVERYth pair validates.
split_pairs() {
    RAW=$2 awk -F '\t' -v every="$1" -v src="$SRC" -v tgt="$TGT" '{
        prefix = ENVIRON["RAW"] (NR % every ? "/train." : "/valid.")
        print $1 > (prefix src)
        print $2 > (prefix tgt)
    }'
}

# segments FILE...: the text of each <seg> in XML or SGML files.
segments() {
    awk '/<seg id=/' "$@" | sed -E 's/\r$//; s/^.*<seg id="[0-9]+"> *//; s/ *<\/seg> *$//
        s/&lt;/</g; s/&gt;/>/g; s/&quot;/"/g; s/&apos;/'\''/g; s/&amp;/\&/g'
}

# prepare_splits DEFAULT_FLAGS...: prepares $STAGE/out/raw/{train,valid,test}, and publishes.
prepare_splits() {
    local raw=$STAGE/out/raw
    lasyn prepare --source-lang "$SRC" --target-lang "$TGT" --train "$raw/train" \
        --valid "$raw/valid" --test "$raw/test" "$@" "${ARGS[@]}" --out "$STAGE/out" |
        sed 's/^Wrote .*: //'
    publish
}
