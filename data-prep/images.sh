#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Usage: images.sh SET [--from PATH] [--out DIR]

Lays out DIR/{train,test}/DOMAIN/ (default data/NAME). SET is one of:
  digits          MNIST and SVHN, with a subfolder for each digit
  painters        Monet, Van Gogh, Cezanne, ukiyo-e and photos, from CycleGAN
  seasons         Yosemite in summer and winter, from CycleGAN
  facades         photos and labels, from pix2pix; files of one name are a pair
  cyclegan NAME   another CycleGAN set, such as horse2zebra
  pix2pix NAME    another pix2pix set, such as maps
  celeba          hair colours and gender. Needs --from: a folder with img_align_celeba.zip,
                  list_attr_celeba.txt and list_eval_partition.txt

--from takes the makers' archive, a folder of their files, or a copy that is already laid out.
Each set has its makers' terms; most are for research only. PYTHON names the interpreter.
END
}

HERE=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$HERE/common.sh"
BERKELEY=${IMAGE_SETS_URL:-https://efrosgans.eecs.berkeley.edu}

parse_args "$@"
case ${#ARGS[@]}:${ARGS[0]:-} in
    1:digits | 1:celeba) kind=${ARGS[0]} name=${ARGS[0]} ;;
    1:painters | 1:seasons) kind=cyclegan name=${ARGS[0]} ;;
    1:facades) kind=pix2pix name=facades ;;
    2:cyclegan | 2:pix2pix) kind=${ARGS[0]} name=${ARGS[1]} ;;
    *) usage >&2; exit 2 ;;
esac
[[ $name =~ ^[a-z0-9_]+$ ]] || die "no set named $name"
OUT=${OUT:-data/$name}
stage

if [[ -z $FROM ]]; then
    FROM=$(dirname -- "$OUT")/downloads/$name
    case $kind:$name in
        celeba:*) die "CelebA's makers offer no direct download; pass their files with --from" ;;
        # torchvision knows the addresses and checksums of these two.
        digits:*) "${PYTHON:-python3}" - "$FROM" <<'END' || die "could not download; use --from"
import sys
from torchvision.datasets import MNIST, SVHN
MNIST(sys.argv[1], download=True)
for split in ("train", "test"):
    SVHN(sys.argv[1], split, download=True)
END
            ;;
        pix2pix:*) download "$BERKELEY/pix2pix/datasets/$name.tar.gz" "$FROM/$name.tar.gz" ;;
        *)
            sets=("$name")
            [[ $name != painters ]] || sets=({monet,vangogh,cezanne,ukiyoe}2photo)
            [[ $name != seasons ]] || sets=(summer2winter_yosemite)
            for set in "${sets[@]}"; do
                download "$BERKELEY/cyclegan/datasets/$set.zip" "$FROM/$set.zip"
            done
            ;;
    esac
fi

# A folder may hold the copies of several sets: take this one's.
for copy in "$FROM/$name".{tar.xz,tar.gz,zip} "$FROM/$name"; do
    [[ ! -e $copy ]] || { FROM=$copy; break; }
done
unpack "$FROM" "$STAGE/raw"
for archive in "$STAGE"/raw/*.{zip,tar.gz}; do
    [[ ! -f $archive ]] || unpack "$archive" "$STAGE/raw"
done
"${PYTHON:-python3}" "$HERE/lay_out_images.py" -- "$kind" "$name" "$STAGE/raw" "$STAGE/out"
publish
