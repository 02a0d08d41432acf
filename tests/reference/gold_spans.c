/* gold_spans VOCABULARY SQUAD: scores the answers that a perfect model would give, one whose logits
 * are its targets. What falls short of 100 is lost in going from characters to tokens and back. */
#include "base/json.h"
#include "base/program.h"
#include "format/vocabulary_file.h"
#include "task/outputs.h"

int main(int argc, char **argv) {
    struct error error = {"expected a vocabulary and a file of SQuAD"};
    struct assignment assignment = {.seq_len = 384};
    while (tasks[assignment.task].kind != TASK_SPAN)
        assignment.task++;
    struct dataset dataset = {&assignment, argc == 3 ? vocabulary_read(argv[1], &error) : NULL};
    struct source source;
    struct source_needs needs = assignment_needs(&assignment, true);
    program_check(dataset.vocabulary &&
                      source_open(&source, argv[2], &(struct source_options){0}, &needs, &error),
                  &error);
    for (bool has_example = true; has_example;)
        program_check(source_next(&source, &has_example, &error) &&
                          (!has_example || dataset_add(&dataset, &source, true, &error)),
                      &error);
    dataset_make_room(&dataset, 2);
    for (size_t i = 0; i < 2 * dataset.targets.count; i++)
        dataset.outputs[i] = (float)(dataset.targets.ids[i / 2] >> i % 2 & 1);
    struct judged judged = {needs.task};
    for (size_t example = 0; example < dataset.example_count; example++)
        example_judge(&dataset, example, &judged);
    struct output *output = output_open(NULL, OUTPUT_TEXT, &error);
    json_write_line(output, judged_scores(&judged));
    return !output_commit(output, &error);
}
