#!/usr/bin/env bash
# IWSLT14 German to English, for one GPU. Usage is in recipe.sh.
# Not run at full size, so its settings are a starting point.
# shellcheck source=scripts/recipe.sh
source "$(dirname -- "$0")/recipe.sh"

prepare iwslt14 "$@"
size=(--arch "lasyn_iwslt${BASELINE:+_baseline}" --max-tokens 4096 --warmup-updates 1000 --consistency-weight 2)
train both 40000 "${size[@]}" --lr 1e-3 --both-directions
train forward 30000 "${size[@]}" --lr 7e-4 --finetune-from-model "$work/both/checkpoint_last.pt"
finish "$work"/forward/checkpoint[0-9]*.pt
