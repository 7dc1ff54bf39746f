#!/usr/bin/env bash
# WMT14 English to German, for eight GPUs. Usage is in recipe.sh.
# Not run at full size, so its settings are a starting point.
# shellcheck source=scripts/recipe.sh
source "$(dirname -- "$0")/recipe.sh"

prepare wmt14 "$@"
size=(--arch "lasyn_wmt${BASELINE:+_baseline}" --max-tokens 4096 --warmup-updates 2000 --consistency-weight 1)
train both 100000 "${size[@]}" --lr 1e-3 --both-directions
train forward 60000 "${size[@]}" --lr 5e-4 --finetune-from-model "$work/both/checkpoint_last.pt"
scoring=()
finish "$work"/forward/checkpoint[0-9]*.pt
