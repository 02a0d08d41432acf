#include "format/file_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { SPARE_DESCRIPTORS = 64, END_BYTES = 64, CHUNK = 128 * KIB };

struct pooled_file {
    const struct seekable *file;
    const char *path; /* if it is to be opened again */
    char end[END_BYTES];
    size_t start; /* within the shared copy, if it is there */
};

struct file_pool {
    struct pooled_file *files;
    size_t count;
    size_t descriptor_limit; /* a file whose descriptor is below this stays open */
    struct seekable copies;
};

struct file_pool *file_pool_new(size_t count) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    /* The rest are for checkpoints, logs, the ranks' sockets and the GPU's driver. */
    size_t spare = size_max(limit.rlim_cur / 4, SPARE_DESCRIPTORS);
    struct file_pool *pool = memory_new(1, sizeof *pool);
    pool->files = memory_new(count, sizeof *pool->files);
    pool->descriptor_limit = limit.rlim_cur - size_min(spare, limit.rlim_cur);
    pool->copies.descriptor = -1;
    return pool;
}

void file_pool_free(struct file_pool *pool) {
    seekable_close(&pool->copies);
    free(pool->files);
    free(pool);
}

static bool read_end(const struct seekable *file, char end[END_BYTES], struct error *error) {
    size_t size = size_min(file->size, END_BYTES);
    return seekable_read(file, file->size - size, end, size, error);
}

static bool add_copy(struct seekable *copies, const struct seekable *file, struct error *error) {
    if (copies->descriptor < 0)
        copies->descriptor = open_nameless_file();
    bool written = copies->descriptor >= 0, read = true;
    char *chunk = memory_new(CHUNK, 1);
    for (size_t done = 0; written && read && done < file->size; done += CHUNK) {
        size_t size = size_min(CHUNK, file->size - done);
        read = seekable_read(file, done, chunk, size, error);
        written = !read || write_fully(copies->descriptor, chunk, size);
    }
    if (!written)
        error_set_errno(error, "%s: cannot keep a copy in %s (set TMPDIR)", file->name,
                        temporary_folder());
    free(chunk);
    copies->size += file->size;
    return written && read;
}

bool file_pool_add(struct file_pool *pool, struct seekable *file, const char *path,
                   struct error *error) {
    struct pooled_file *pooled = &pool->files[pool->count++];
    *pooled = (struct pooled_file){.file = file, .start = pool->copies.size};
    if ((size_t)file->descriptor < pool->descriptor_limit)
        return true;
    pooled->path = descriptor_is_of(file->descriptor, path) ? path : NULL;
    bool ok =
        pooled->path ? read_end(file, pooled->end, error) : add_copy(&pool->copies, file, error);
    seekable_close(file);
    return ok;
}

static bool open_again(const struct pooled_file *pooled, struct seekable *file,
                       struct error *error) {
    file->descriptor = open(pooled->path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return fail_errno(error, "%s: cannot be opened again", file->name);
    char end[END_BYTES] = "";
    bool has_size = lseek(file->descriptor, 0, SEEK_END) == (off_t)file->size;
    if (has_size && !read_end(file, end, error))
        return false;
    if (has_size && memcmp(end, pooled->end, END_BYTES) == 0)
        return true;
    error_set(error, "%s: was replaced while in use", file->name);
    return blame_system(error, ESTALE);
}

bool file_pool_read(const struct file_pool *pool, size_t number, size_t offset, void *data,
                    size_t size, struct error *error) {
    const struct pooled_file *pooled = &pool->files[number];
    struct seekable file = *pooled->file;
    if (file.descriptor >= 0)
        return seekable_read(&file, offset, data, size, error);
    if (!pooled->path) {
        file.descriptor = pool->copies.descriptor;
        return seekable_read(&file, pooled->start + offset, data, size, error);
    }
    bool ok = open_again(pooled, &file, error) && seekable_read(&file, offset, data, size, error);
    seekable_close(&file);
    return ok;
}
