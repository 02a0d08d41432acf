#include "train/passes.h"

/* One pass, laid out on the device. */
struct network {
    struct arena arena;
    struct feed feed;
    struct pass_context context;
    struct encoder_state encoder;
    struct vocabulary_head vocabulary; /* the generator's */
    struct detection_head detector;    /* the discriminator's */
};

/* `network` has its arena and its counted feed, which is laid out first of all. */
static void network_lay_out(struct network *network, const struct passes *passes, enum pass pass,
                            double dropout, float *gradients, bool learns) {
    const struct model *model = passes->model;
    bool is_detection = pass_facts[pass].is_detection;
    feed_lay_out(&network->feed, &network->arena);
    network->context = (struct pass_context){model,
                                             &network->feed,
                                             &network->arena,
                                             gradients,
                                             is_detection ? dropout : 0,
                                             !learns || pass == PASS_FILL};
    network->encoder.layers = passes->layers;
    encoder_lay_out(&network->context, is_detection ? &model->discriminator : &model->generator,
                    &network->encoder);
    if (is_detection)
        network->detector =
            detection_head_lay_out(&network->context, &network->encoder, pass_facts[pass].course);
    else
        network->vocabulary = vocabulary_head_lay_out(&network->context, &network->encoder);
}

static double network_flops(const struct network *network, enum pass pass, bool learns) {
    double forward =
        encoder_flops(&network->context, &network->encoder) +
        (pass_facts[pass].is_detection ? 0 : vocabulary_head_flops(&network->vocabulary));
    return learns && pass != PASS_FILL ? 3 * forward : forward;
}

/* With every token scored but one, the last layer needs a little more than with them all. */
static size_t most_bytes(const struct passes *passes, enum pass pass, struct feed largest) {
    struct network all = {.feed = largest}, fewer = {.feed = largest};
    fewer.feed.scored.count--;
    network_lay_out(&all, passes, pass, 0, NULL, passes->learns);
    network_lay_out(&fewer, passes, pass, 0, NULL, passes->learns);
    return size_max(all.arena.used, fewer.arena.used);
}

static struct mailbox mailbox_lay_out(struct feed largest, struct arena *arena) {
    struct arena counter = {0};
    feed_lay_out(&largest, &counter);
    struct mailbox mailbox = {{arena_take(arena, counter.used, 1), counter.used}};
    mailbox.figures = arena_take(arena, largest.scored.count, sizeof *mailbox.figures);
    mailbox.samples = arena_take(arena, largest.scored.count, sizeof *mailbox.samples);
    return mailbox;
}

double passes_lay_out(struct passes *passes, size_t micro_batch, struct arena *device_arena,
                      struct arena *host_arena) {
    const struct syllabus *syllabus = passes->syllabus;
    const struct architecture *sizes = &passes->model->architecture;
    passes->layers = arena_take(host_arena, size_max(sizes->layers, sizes->generator_layers),
                                sizeof *passes->layers);
    passes->spare = arena_take(host_arena, micro_batch * syllabus_longest(syllabus, PASS_FILL),
                               sizeof(uint32_t));
    struct passes counting = *passes;
    struct layer_state layers[MAX_LAYERS];
    counting.layers = layers;

    size_t bytes = 0;
    double flops = 0;
    for (unsigned pass = 0; pass < PASS_COUNT; pass++) {
        if (!pass_runs(syllabus->losses, pass))
            continue;
        struct network network = {0};
        size_t scored = size_max(1, syllabus_most_scored(syllabus, pass));
        for (size_t i = 0; i < micro_batch; i++)
            feed_count(&network.feed, syllabus_longest(syllabus, pass), scored);
        passes->mailboxes[pass] = mailbox_lay_out(network.feed, host_arena);
        bytes = size_max(bytes, most_bytes(&counting, pass, network.feed));
        network_lay_out(&network, &counting, pass, 0, NULL, passes->learns);
        flops += network_flops(&network, pass, true);
    }
    passes->activations = (struct arena){arena_take(device_arena, bytes, 1), bytes};
    return flops;
}

/* Returns a feed with no sequences if they all skip the pass. */
static struct feed write_feed(struct passes *passes, enum pass pass, const struct lesson *lessons,
                              size_t count) {
    struct feed feed = {0};
    for (size_t i = 0; i < count; i++)
        if (lessons[i].passes[pass].count > 0)
            feed_count(&feed, lessons[i].passes[pass].length, lessons[i].passes[pass].count);
    if (feed.sequences == 0)
        return feed;
    passes->mailboxes[pass].feed.used = 0;
    feed_lay_out(&feed, &passes->mailboxes[pass].feed);
    for (size_t i = 0, number = 0; i < count; i++) {
        const struct exercise *exercise = &lessons[i].passes[pass];
        if (exercise->count > 0)
            feed_put(&feed, number++,
                     &(struct feed_sequence){exercise->input, exercise->positions,
                                             exercise->targets, exercise->length, exercise->count,
                                             lesson_key(&lessons[i], pass, DRAW_DROPOUT),
                                             lesson_key(&lessons[i], pass, DRAW_SAMPLES)});
    }
    feed_group(&feed, passes->spare);
    return feed;
}

static void run_head(const struct passes *passes, enum pass pass, const struct network *network,
                     float scale) {
    struct device *device = passes->model->device;
    const struct mailbox *mailbox = &passes->mailboxes[pass];
    size_t rows = network->feed.scored.count;
    if (pass_facts[pass].is_detection) {
        detection_head_run(&network->context, &network->detector, scale);
        device->run->download(device, mailbox->figures, network->detector.logits,
                              rows * sizeof(float));
        return;
    }
    const struct vocabulary_head *head = &network->vocabulary;
    bool scores = pass != PASS_FILL, samples = pass_samples(passes->syllabus->losses, pass);
    vocabulary_head_run(&network->context, head, scores, samples, scale);
    if (scores)
        device->run->download(device, mailbox->figures, head->losses, rows * sizeof(float));
    if (samples)
        device->run->download(device, mailbox->samples, head->samples, rows * sizeof(uint32_t));
}

static void send(struct passes *passes, enum pass pass, const struct lesson *lessons, size_t count,
                 double dropout, float *gradients, struct tally *tally) {
    struct device *device = passes->model->device;
    struct mailbox *mailbox = &passes->mailboxes[pass];
    struct network network = {passes->activations, write_feed(passes, pass, lessons, count)};
    float scale =
        gradients && pass != PASS_FILL ? (float)tally_scale(tally, passes->settings, pass) : 0;
    bool has_work = network.feed.sequences > 0;
    if (has_work) {
        network_lay_out(&network, passes, pass, dropout, gradients, gradients);
        device->run->upload(device, network.arena.base, mailbox->feed.base, mailbox->feed.used);
        encoder_forward(&network.context, &network.encoder);
        run_head(passes, pass, &network, scale);
        tally->flops += network_flops(&network, pass, scale != 0);
    }
    device->run->mark(device, pass);
    mailbox->is_waiting = true;
    if (has_work && scale != 0)
        encoder_backward(&network.context, &network.encoder);
}

static void take_from_generator(const struct passes *passes, enum pass pass, struct lesson *lesson,
                                size_t row, struct tally *tally) {
    const struct mailbox *mailbox = &passes->mailboxes[pass];
    for (size_t i = 0; pass != PASS_FILL && i < lesson->passes[pass].count; i++)
        tally->sums[pass] += mailbox->figures[row + i];
    if (pass_samples(passes->syllabus->losses, pass))
        lesson_take_samples(lesson, pass, mailbox->samples + row);
}

static void take_from_discriminator(const struct passes *passes, enum pass pass,
                                    struct lesson *lesson, size_t row, struct tally *tally) {
    const float *logits = passes->mailboxes[pass].figures + row;
    const struct exercise *exercise = &lesson->passes[pass];
    enum course course = pass_facts[pass].course;
    for (size_t i = 0; i < exercise->count; i++)
        tally->sums[pass] += detection_loss(logits[i], exercise->targets[i]);
    if (pass != course_detector[course])
        return;
    lesson_take_verdicts(lesson, passes->syllabus, pass, logits);
    for (size_t i = 0; i < exercise->count; i++)
        tally->cells[course][lesson_cell(lesson, course, i)]++;
}

static bool collect(struct passes *passes, enum pass pass, struct lesson *lessons, size_t count,
                    struct tally *tally, struct error *error) {
    struct device *device = passes->model->device;
    if (pass == PASS_ORIGINAL || !passes->mailboxes[pass].is_waiting)
        return true;
    passes->mailboxes[pass].is_waiting = false;
    if (!device->run->wait(device, pass, error))
        return false;
    for (size_t i = 0, row = 0; i < count; row += lessons[i++].passes[pass].count) {
        if (pass_facts[pass].is_detection)
            take_from_discriminator(passes, pass, &lessons[i], row, tally);
        else
            take_from_generator(passes, pass, &lessons[i], row, tally);
    }
    return true;
}

bool passes_run(struct passes *passes, struct lesson *lessons, size_t count, double dropout,
                float *gradients, struct tally *tally, struct error *error) {
    for (size_t i = 0; i < PASS_COUNT; i++) {
        enum pass pass = pass_order[i];
        if (!pass_runs(passes->syllabus->losses, pass))
            continue;
        if (!collect(passes, pass_facts[pass].source, lessons, count, tally, error))
            return false;
        send(passes, pass, lessons, count, dropout, gradients, tally);
    }
    for (size_t i = 0; i < PASS_COUNT; i++)
        if (!collect(passes, pass_order[i], lessons, count, tally, error))
            return false;
    return true;
}
