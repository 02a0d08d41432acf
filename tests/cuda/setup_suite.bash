setup_suite() {
    load ../programs/helpers
    load ../reference/replay
    make_corpus
    make_trained_model
    export EMULATED=$BUILD/emulated
    export MCL_CUDA_PLUGIN=$EMULATED/covered/mcl-cuda.so
}
