# shellcheck shell=bash
# Sourced by the recipes, which call these. Running a recipe again resumes it.
#
#   scripts/RECIPE.sh WORK_DIR [FLAGS FOR data-prep, SUCH AS --from PATH --tagger NAME_OR_PATH]
#
# The environment may set SEED, BF16=1 where the hardware has bfloat16, and BASELINE=1 to train a
# plain Transformer with the same aids.
set -euo pipefail
work=${1:?give a folder to work in}
data=$work/data
here=$(dirname -- "$0")
scoring=(--lowercase)
scores=(marginal joint gold)
[[ -z ${BASELINE:-} ]] || scores=(marginal)

# prepare CORPUS WORK_DIR FLAGS...
prepare() {
    [[ -d $data ]] || "$here/../data-prep/$1.sh" --out "$data" "${@:3}"
}

# train STAGE UPDATES FLAGS...: checkpoints go to $work/STAGE.
train() {
    [[ ! -f $work/$1/finished ]] || return 0
    fairseq-train "$data" --user-dir lasyn --task lasyn --criterion lasyn_em \
        --encoder-normalize-before --decoder-normalize-before ${BF16:+--bf16-autocast --muon-bf16} \
        --label-smoothing 0.1 \
        --optimizer lasyn_muon --weight-decay 0.1 --clip-norm 1 --lr-scheduler polynomial_decay \
        --total-num-update "$2" --max-update "$2" --num-workers 0 --seed "${SEED:-1}" \
        --save-dir "$work/$1" --keep-last-epochs 3 --log-format simple "${@:3}"
    touch "$work/$1/finished"
}

# finish CHECKPOINTS...: averages them into $work/model and $work/model.pt, and scores the test set.
finish() {
    lasyn export "$@" --out "$work/model.pt"
    [[ -n ${BASELINE:-} ]] || lasyn export "$@" --out "$work/model" --half
    local score reference
    reference=$data/raw/test.$(sed -n 's/.*"target_lang": "\(.*\)".*/\1/p' "$data/lasyn.json")
    for score in "${scores[@]}"; do
        fairseq-generate "$data" --user-dir lasyn --task lasyn --latent-score "$score" \
            --path "$work/model.pt" --beam 5 --print-alignment \
            --max-tokens 4000 --num-workers 0 >"$work/test.$score.txt"
        echo "--latent-score $score"
        lasyn evaluate "$work/test.$score.txt" --reference "$reference" "${scoring[@]}"
    done
}
