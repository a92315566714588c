#!/usr/bin/env bash
# A shard for each task of a job array, however the tasks are numbered:
#
#     sbatch --wait --array=0-3 --gpus=1 slurm.sh FOLDER [arguments of kcts run]
#     kcts merge FOLDER/shard-* --out FOLDER
#
# A task that is requeued goes on where it stopped. So does one that is submitted again, alone or
# with others, as in --array=1,3. Set KCTS if kcts is not on the nodes' PATH.
#SBATCH --job-name=kcts
#SBATCH --requeue
set -euo pipefail

folder=${1:?give a folder for the results}
shift
task=${SLURM_ARRAY_TASK_ID:?submit this with --array, such as --array=0-3}

# Slurm does not tell a task its place in a list such as 1,3,7, so each task claims a shard. A claim
# is a symbolic link, which only one task can make, even on NFS.
claims=$folder/.claims
mkdir -p "$claims"
claim() { ln -sT "$2" "$claims/$1" 2>/dev/null; }
claim count "$SLURM_ARRAY_TASK_COUNT" || true
count=$(readlink "$claims/count")

shard=$(find "$claims" -name '[0-9]*' -lname "$task" -printf %f)
for ((try = 0; try < count && ${#shard} == 0; try++)); do
  next=$(((task - SLURM_ARRAY_TASK_MIN + try) % count))
  if claim "$next" "$task"; then shard=$next; fi
done
if [ -z "$shard" ]; then
  echo "The $count shards in $folder belong to other tasks than $task; use a new folder." >&2
  exit 2
fi
exec "${KCTS:-kcts}" run "$@" --shard "$shard/$count" --out "$folder/shard-$shard" --resume
