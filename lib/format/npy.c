#include "format/npy.h"

#include "base/buffer.h"
#include "base/descriptor.h"

enum { ALIGNMENT = 64, PREAMBLE = 10 };

static bool refuse(struct error *error) {
    return fail_errno(error, "%s: cannot keep the matrix there until its end (see TMPDIR)",
                      temporary_folder());
}

bool npy_open(struct npy *npy, size_t width, struct error *error) {
    int descriptor = open_nameless_file();
    *npy = (struct npy){descriptor < 0 ? NULL : fdopen(descriptor, "w+"), 0, width};
    return npy->rows || refuse(error);
}

void npy_add(struct npy *npy, const double *row) {
    for (size_t i = 0; i < npy->width; i++)
        fwrite(&(float){(float)row[i]}, sizeof(float), 1, npy->rows);
    npy->count++;
}

bool npy_check(const struct npy *npy, struct error *error) {
    return (fflush(npy->rows) == 0 && !ferror(npy->rows)) || refuse(error);
}

static void write_header(const struct npy *npy, struct output *output) {
    struct buffer header = {0};
    buffer_printf(&header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu), }",
                  npy->count, npy->width);
    buffer_printf(&header, "%*s\n", (int)(ALIGNMENT - 1 - (PREAMBLE + header.size) % ALIGNMENT),
                  "");
    output_write(output, "\x93NUMPY\1\0", 8);
    output_write(output, &(uint16_t){(uint16_t)header.size}, sizeof(uint16_t));
    output_write(output, header.data, header.size);
    buffer_free(&header);
}

bool npy_close(struct npy *npy, struct output *output, struct error *error) {
    bool ok = npy_check(npy, error) && (fseek(npy->rows, 0, SEEK_SET) == 0 || refuse(error));
    if (ok)
        write_header(npy, output);
    char part[1 << 16];
    while (ok && !feof(npy->rows)) {
        output_write(output, part, fread(part, 1, sizeof part, npy->rows));
        ok = !ferror(npy->rows) || refuse(error);
    }
    fclose(npy->rows);
    return ok;
}
