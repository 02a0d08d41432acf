setup_suite() {
    load ../programs/helpers
    make_corpus
}
