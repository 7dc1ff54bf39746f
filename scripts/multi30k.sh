#!/usr/bin/env bash
# Multi30k German to English, from raw text to BLEU on test 2016. Run it again to resume.
#
#   scripts/multi30k.sh WORK_DIR [--from PATH] [--tagger NAME_OR_PATH]
#
# UPDATES and SEED may be set in the environment, and BF16=1 where the hardware has bfloat16.
set -euo pipefail
work=${1:?give a folder to work in}
data=$work/data updates=${UPDATES:-2550}

[[ -d $data ]] || "$(dirname -- "$0")/../data-prep/multi30k.sh" --out "$data" "${@:2}"

fairseq-train "$data" --user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em \
    --encoder-normalize-before --decoder-normalize-before \
    --dropout 0.2 ${BF16:+--bf16-autocast --muon-bf16} \
    --em-steps 1 --tag-weight 0.5 --label-smoothing 0.1 \
    --optimizer lasyn_muon --lr 5e-3 --weight-decay 0.1 --clip-norm 1 \
    --lr-scheduler polynomial_decay --warmup-updates 100 --total-num-update "$updates" \
    --max-update "$updates" --max-tokens 2048 --num-workers 0 --seed "${SEED:-1}" \
    --save-dir "$work/checkpoints" --no-epoch-checkpoints --log-format simple

for score in marginal joint gold; do
    fairseq-generate "$data" --user-dir lasyn --task lasyn --latent-score "$score" \
        --path "$work/checkpoints/checkpoint_last.pt" --beam 5 --print-alignment \
        --max-tokens 4000 --num-workers 0 >"$work/test.$score.txt"
    echo "--latent-score $score"
    lasyn evaluate "$work/test.$score.txt" --reference "$data/raw/test.en" --lowercase
done
