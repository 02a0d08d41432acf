/* Prints the labels that apply to each text, with their probabilities.
 *
 *     cc classify.c $(pkg-config --cflags --libs libmcl) -o classify
 *     ./classify tickets.ckpt 'My card has not come.' 'How do I top up?'
 */
#include <mcl.h>
#include <stdio.h>
#include <stdlib.h>

static int print_labels(struct mcl_model *model, const char *const *texts, size_t count) {
    struct mcl_error error = {"out of memory"};
    size_t width = mcl_width(model);
    float *scores = calloc(count * width, sizeof *scores);
    bool *chosen = calloc(count * width, sizeof *chosen);
    ptrdiff_t cut =
        scores && chosen ? mcl_classify(model, texts, NULL, count, scores, chosen, &error) : -1;
    if (cut != 0)
        fprintf(stderr, "%s\n", cut < 0 ? error.message : "some texts were too long, and were cut");
    for (size_t i = 0; cut >= 0 && i < count * width; i++)
        if (chosen[i])
            printf("%zu\t%s\t%.4f\n", i / width, mcl_label(model, i % width), scores[i]);
    free(scores);
    free(chosen);
    return cut < 0;
}

int main(int argc, char **argv) {
    struct mcl_error error = {"usage: classify CKPT TEXT..."};
    struct mcl_model *model = argc > 2 ? mcl_open(argv[1], 0, &error) : NULL;
    if (!model) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    int status = print_labels(model, (const char *const *)argv + 2, (size_t)argc - 2);
    mcl_close(model);
    return status;
}
