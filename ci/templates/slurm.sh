#!/usr/bin/env bash
# A shard for each task of a job array:
#
#     sbatch --wait --array=0-3 --gpus=1 slurm.sh FOLDER [arguments of kcts run]
#     kcts merge FOLDER/shard-* --out FOLDER
#
# A task that is requeued goes on where it stopped, and so does the same command given again.
# Set KCTS if kcts is not on the nodes' PATH.
#SBATCH --job-name=kcts
#SBATCH --requeue
set -euo pipefail

folder=${1:?give a folder for the results}
shift
shard=$((${SLURM_ARRAY_TASK_ID:?submit this with --array, such as --array=0-3} - SLURM_ARRAY_TASK_MIN))
exec "${KCTS:-kcts}" run "$@" --shard "$shard/$SLURM_ARRAY_TASK_COUNT" --out "$folder/shard-$shard" --resume
