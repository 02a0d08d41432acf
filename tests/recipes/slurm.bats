#!/usr/bin/env bats
# train.slurm and SIGTERM, with stand-ins for Slurm's commands.

load ../programs/helpers

# Starts a long run, and leaves the script's number in $script and the rank's in the file `pid`.
submit() {
    mkdir fake
    printf '#!/bin/sh\nshift; echo $$ >pid; echo "$SLURM_MPI_TYPE $SRUN_CPUS_PER_TASK" >asked; exec "$@"\n' >fake/srun
    printf '#!/bin/sh\nkill -USR1 $(cat pid)\n' >fake/scancel
    printf '#!/bin/sh\necho "$*" >requeued\n' >fake/scontrol
    chmod +x fake/*
    PATH=$PWD/fake:$PATH SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=8 \
        "$BATS_TEST_DIRNAME/../../recipes/train.slurm" -q "${TINY[@]}" --steps 100000 -o model "$SHARD" 3>&- &
    script=$!
    wait_until grep -qs '"train"' run/log.jsonl
}

@test "pre-emption's SIGTERM to the ranks saves the run, and requeues the job" {
    submit
    kill -TERM "$(<pid)"
    wait "$script"
    assert_equal "$(<requeued)" 'requeue 7'
    assert_equal "$(<asked)" 'pmix 8'
    assert compgen -G 'run/*.ckpt'
}

@test "SIGTERM to the script saves the run, and does not bring a cancelled job back" {
    submit
    kill -TERM "$script"
    wait "$script" || ended=$?
    assert_equal "$ended" 3
    assert [ ! -e requeued ]
    assert compgen -G 'run/*.ckpt'
}
