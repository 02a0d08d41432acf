#!/usr/bin/env bash
# Pre-trains under Slurm, and requeues itself until the run is over:
#
#     sbatch train.slurm --preset base --valid valid.shard -o mcl.ckpt train.shard
#
# Make would hide the status 3 that says "stopped, and saved", so this is a script.
#SBATCH --nodes=16
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

srun --kill-on-bad-exit=1 mcl-train --run-dir "${RUN_DIR:-run}" "$@" &
step=$!
# Slurm warns this script of the time limit, and of pre-emption. The ranks then stop together.
trap 'scancel --signal=USR1 "$SLURM_JOB_ID"' USR1 TERM

# A trap cuts a wait short, with a status above 128.
while
    wait "$step"
    status=$?
    ((status > 128)) && kill -0 "$step" 2>/dev/null
do :; done

if ((status == 3)); then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
