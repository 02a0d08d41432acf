#include "device/ranks.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/program.h"
#include "base/units.h"
#include "device/plugin.h"

struct member {
    char host[72];
    uint64_t processors; /* a digest of those that it may use */
};

/* One for the process, as MPI's world is. */
static struct {
    struct ranks place;
    const struct mpi_plugin *mpi;
    const struct nccl_plugin *nccl;
    void *communicator; /* NCCL's */
    struct member *members;
    double timeout;
    char last_words[256];
    size_t last_size;
} job = {.place = {0, 1, 0, 1}};

const struct ranks *ranks_place(void) {
    return &job.place;
}

struct span_of_work ranks_share_of(size_t count) {
    size_t first = divide_up(count * job.place.number, job.place.count);
    return (struct span_of_work){first, divide_up(count * (job.place.number + 1), job.place.count) -
                                            first};
}

static void give_up(int signal_number) {
    (void)signal_number;
    ssize_t written = write(STDERR_FILENO, job.last_words, job.last_size);
    (void)written;
    _exit(EXIT_FAILURE);
}

static struct phrase name_of(size_t rank) {
    struct phrase name;
    if (rank >= job.place.count)
        snprintf(name.text, sizeof name.text, "the other ranks");
    else if (job.members)
        snprintf(name.text, sizeof name.text, "rank %u on %.40s", (unsigned)rank,
                 job.members[rank].host);
    else
        snprintf(name.text, sizeof name.text, "rank %zu", rank);
    return name;
}

/* An alarm ends any wait, inside MPI, NCCL or the driver. The others wait longer than the leader,
 * since it can tell who is missing. */
static void wait_for(size_t rank) {
    unsigned seconds = (unsigned)ceil(job.timeout * (ranks_leads() ? 1 : 1.5));
    alarm(0);
    snprintf(job.last_words, sizeof job.last_words,
             "%s: rank %zu has had no answer from %s for %u s; the same command goes on from the "
             "last checkpoint\n",
             program_name(), job.place.number, name_of(rank).text, seconds);
    job.last_size = strlen(job.last_words);
    alarm(seconds);
}

enum { ALL_OTHERS = INT32_MAX };

/* What goes before a part. With a `status`, the part is the message of a rank that is dying. */
struct envelope {
    size_t size;
    int status;
};

static void collect(struct buffer *all, int *status) {
    for (size_t rank = 1; rank < job.place.count; rank++) {
        struct envelope envelope;
        size_t before = all->size;
        wait_for(rank);
        job.mpi->receive(rank, &envelope, sizeof envelope);
        job.mpi->receive(rank, buffer_extend(all, envelope.size), envelope.size);
        if (*status) {
            buffer_cut(all, before);
        } else if (envelope.status) {
            char *message = string_new("%s: %s", name_of(rank).text, all->data + before);
            buffer_cut(all, 0);
            buffer_add_text(all, message);
            free(message);
            *status = envelope.status;
        }
    }
}

static void part_company(void) {
    wait_for(ALL_OTHERS);
    program_set_farewell(NULL);
    job.mpi->leave();
    job.mpi = NULL;
    alarm(0);
}

static void meet(struct buffer *part, bool is_for_all, int status) {
    if (!job.mpi)
        return;
    struct envelope envelope = {part->size, status};
    if (ranks_leads()) {
        collect(part, &envelope.status);
        envelope.size = is_for_all && !envelope.status ? part->size : 0;
        wait_for(ALL_OTHERS);
    } else {
        wait_for(0);
        job.mpi->send(0, &envelope, sizeof envelope);
        job.mpi->send(0, part->data, part->size);
        buffer_cut(part, 0);
    }
    job.mpi->broadcast(&envelope, sizeof envelope);
    job.mpi->broadcast(ranks_leads() ? part->data : buffer_extend(part, envelope.size),
                       envelope.size);
    alarm(0);
    if (!envelope.status)
        return;
    if (ranks_leads()) /* before the others go, and the launcher ends the job */
        program_tell_failure(part->data);
    part_company();
    exit(envelope.status);
}

static void say_farewell(int status, const char *message) {
    struct buffer part = {0};
    program_set_farewell(NULL);
    buffer_add_text(&part, message);
    meet(&part, true, status);
}

void ranks_share(struct buffer *part) {
    meet(part, true, 0);
}

void ranks_gather(struct buffer *part) {
    meet(part, false, 0);
}

/* Every rank's `size` bytes, for the caller to free. */
static void *share_copies(const void *data, size_t size) {
    struct buffer all = {0};
    buffer_add(&all, data, size);
    ranks_share(&all);
    return all.data;
}

/* How many ranks a launcher says that it started, or 0 if it started some and does not say. */
static size_t launched_ranks(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *count = getenv(names[i]);
        if (count)
            return strtoull(count, NULL, 10);
    }
    return getenv("PMIX_RANK") ? 0 : 1;
}

static void introduce_members(void) {
    struct member own = {0};
    cpu_set_t processors = {0};
    gethostname(own.host, sizeof own.host - 1);
    sched_getaffinity(0, sizeof processors, &processors);
    own.processors = XXH3_64bits(&processors, sizeof processors);
    job.members = share_copies(&own, sizeof own);
    job.place.neighbours = 0;
    for (size_t rank = 0; rank < job.place.count; rank++) {
        bool is_local = strcmp(job.members[rank].host, own.host) == 0;
        job.place.local_number += is_local && rank < job.place.number;
        job.place.neighbours += is_local && job.members[rank].processors == own.processors;
    }
}

bool ranks_join(double timeout, struct error *error) {
    size_t launched = launched_ranks();
    if (launched == 1)
        return true;
    job.mpi = plugin_load(&mpi_plugin_facts, error);
    if (!job.mpi)
        return fail_within(error,
                           "was started as one of several ranks, and will not train alone: ");
    signal(SIGALRM, give_up);
    job.timeout = fmax(timeout, DEFAULT_PEER_TIMEOUT); /* hosts take their time to start */
    wait_for(ALL_OTHERS);
    job.mpi->join(&job.place.number, &job.place.count);
    program_set_farewell(say_farewell);
    if (launched > 1 && job.place.count != launched)
        return fail(error,
                    "was started as one of %zu ranks, but MPI sees %zu; use the launcher of the "
                    "MPI that it was built with, or srun --mpi=pmix",
                    launched, job.place.count);
    if (!ranks_leads())
        program_silence();
    introduce_members();
    job.timeout = timeout;
    return true;
}

void ranks_leave(void) {
    if (!job.mpi)
        return;
    ranks_any(NULL); /* in case one has failed since the last meeting */
    wait_for(ALL_OTHERS);
    if (job.communicator)
        job.nccl->close(job.communicator);
    part_company();
    free(job.members);
}

void ranks_add_counts(size_t *counts, size_t count) {
    size_t *all = share_copies(counts, count * sizeof *counts);
    for (size_t i = 0; i < count * job.place.count; i++)
        counts[i % count] = (i < count ? 0 : counts[i % count]) + all[i];
    free(all);
}

void ranks_add_figures(double *figures, size_t count) {
    double *all = share_copies(figures, count * sizeof *figures);
    for (size_t i = 0; i < count * job.place.count; i++)
        figures[i % count] = (i < count ? 0 : figures[i % count]) + all[i];
    free(all);
}

size_t ranks_least(size_t number) {
    size_t *all = share_copies(&number, sizeof number);
    for (size_t rank = 0; rank < job.place.count; rank++)
        number = size_min(number, all[rank]);
    free(all);
    return number;
}

const char *ranks_any(const char *reason) {
    static struct phrase first;
    struct buffer all = {0};
    if (reason)
        buffer_add(&all, reason, strlen(reason) + 1);
    ranks_share(&all);
    snprintf(first.text, sizeof first.text, "%s", all.size ? all.data : "");
    buffer_free(&all);
    return *first.text ? first.text : NULL;
}

bool ranks_agree(uint64_t digest, const char *what, struct error *error) {
    uint64_t *all = share_copies(&digest, sizeof digest), leaders = *all;
    free(all);
    bool agrees = digest == leaders || fail(error, "differs from rank 0 in %s", what);
    if (agrees)
        ranks_any(NULL); /* nobody goes on until those that differ have said so */
    return agrees;
}

bool ranks_connect(struct device *device, struct error *error) {
    if (!ranks_agree(device->side_stream ? 1 + device->working_type : 0,
                     "its kind of device or its precision", error))
        return false;
    if (job.place.count == 1 || !device->side_stream)
        return true;
    struct buffer id = {0};
    job.nccl = plugin_load(&nccl_plugin_facts, error);
    if (!job.nccl ||
        (ranks_leads() && !job.nccl->make_id(buffer_extend(&id, job.nccl->id_bytes), error))) {
        buffer_free(&id);
        return false;
    }
    ranks_share(&id);
    wait_for(ALL_OTHERS);
    job.communicator = job.nccl->open(id.data, job.place.number, job.place.count, error);
    alarm(0);
    buffer_free(&id);
    return job.communicator;
}

/* After one of NCCL's asynchronous errors a sync may never return, so this polls. */
static bool add_up_on_gpus(struct device *device, float *values, size_t count,
                           struct error *error) {
    device->run->fork(device);
    bool ok = job.nccl->add_up(job.communicator, values, count, device->side_stream, error);
    device->run->join(device);
    while (ok && !device->run->is_idle(device))
        ok = job.nccl->is_well(job.communicator, error);
    return ok && device->run->sync(device, error);
}

bool ranks_add_up(struct device *device, float *values, size_t count, struct error *error) {
    if (job.place.count == 1)
        return true;
    ranks_any(NULL);
    wait_for(ALL_OTHERS);
    bool ok = !job.communicator || add_up_on_gpus(device, values, count, error);
    if (!job.communicator)
        job.mpi->add_up(values, count);
    alarm(0);
    if (!ok) /* the others are inside NCCL, and will come to no meeting */
        program_set_farewell(NULL);
    return ok || fail_within(error, "%s: ", name_of(job.place.number).text);
}
