setup_suite() {
    load ../programs/helpers
    load replay
    make_corpus
    make_trained_model
}
