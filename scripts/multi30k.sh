#!/usr/bin/env bash
# Multi30k German to English, from raw text to BLEU on test 2016. Usage is in recipe.sh.
# With SHIPPED=1, a second and longer stage makes the model that comes with the package.
# shellcheck source=scripts/recipe.sh
source "$(dirname -- "$0")/recipe.sh"

prepare multi30k "$@"
size=(--arch "lasyn_tiny${BASELINE:+_baseline}" --max-tokens 2048 --warmup-updates 100 --dropout 0.2)
train first 2550 "${size[@]}" --lr 5e-3
last=$work/first/checkpoint_last.pt
if [[ -n ${SHIPPED:-} ]]; then
    train second 4080 "${size[@]}" --lr 4e-3 --consistency-weight 2 --finetune-from-model "$last"
    last=$work/second/checkpoint_last.pt
fi
finish "$last"
