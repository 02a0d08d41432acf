setup_suite() {
    load helpers
    make_corpus
}
