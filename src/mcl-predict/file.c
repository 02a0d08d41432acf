/* A whole file, in full batches. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/program.h"
#include "base/progress.h"
#include "job.h"

void answer_batch(struct job *job) {
    struct writer *writer = &job->writer;
    struct error error;
    program_check(job->dataset.example_count == 0 ||
                      ensemble_predict(job->ensemble, &job->dataset, &error),
                  &error);
    writer_flush(writer);
    program_check(writer->matrix ? npy_check(writer->matrix, &error)
                                 : output_flush(writer->output, &error),
                  &error);
    dataset_clear(&job->dataset);
}

static void show_progress(struct progress *progress, size_t done, size_t count) {
    char *text = string_new("%s, %.0f a second", units_of(done, "example").text,
                            (double)done / progress_seconds(progress));
    progress_show(progress, count ? ratio_of(done, count) : -1, text);
    free(text);
}

void answer_file(struct job *job) {
    struct source *source = &job->source;
    struct progress progress = progress_begin(0);
    struct error error;
    writer_begin(&job->writer);
    for (size_t done = 0;; done++) {
        bool has_example;
        program_check(source_next(source, &has_example, &error) &&
                          (!has_example || dataset_add(&job->dataset, source, false, &error)),
                      &error);
        if (!has_example)
            break;
        writer_remember(&job->writer);
        if (ensemble_has_batch(job->ensemble, &job->dataset))
            answer_batch(job);
        if (progress_is_due(&progress) && !job->writer.on_terminal)
            show_progress(&progress, done, source_count(source));
    }
    answer_batch(job);
    progress_end();
    source_tell_of_reading(source, program_note);
    dataset_tell_of_cuts(&job->dataset, source, program_warn);
    writer_end(&job->writer);
}
