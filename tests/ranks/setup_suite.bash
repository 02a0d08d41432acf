setup_suite() {
    load ../programs/helpers
    load ../reference/replay
    make_corpus
    make_trained_model
}
