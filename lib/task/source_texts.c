/* A text a line, or one column of a table. A few lines of prose with a comma in each look just like
 * a table, so here only the options or the file's name make it one. */
#include <strings.h>

#include "base/path.h"
#include "task/source.h"

static bool is_table(const char *path, const struct source_options *options) {
    static const char *const extensions[] = {".csv", ".tsv", ".jsonl", ".ndjson", ".json"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(input_name_of(path), extensions[i]))
            return true;
    return options->text || options->table.delimiter != DELIMITER_AUTO ||
           options->table.header == HEADER_YES;
}

bool line_is_like_header(const char *line) {
    static const char separators[] = "\t,;\"";
    for (const char *at = line; strpbrk(line, separators) && *at; at += strspn(at, separators)) {
        size_t size = strcspn(at, separators);
        for (const char *const *name = known_column_names; *name; name++)
            if (strlen(*name) == size && strncasecmp(at, *name, size) == 0)
                return true;
        at += size;
    }
    return false;
}

bool source_open_texts(struct source *source, const char *path,
                       const struct source_options *options, const struct source_needs *needs,
                       struct error *error) {
    struct source_needs one = *needs;
    one.text_count = 1;
    if (is_table(path, options))
        return source_open_table(source, path, options, &one, error);
    struct source_options lines = *options;
    lines.table.delimiter = DELIMITER_NONE;
    return source_open_table(source, path, &lines, &one, error) &&
           (options->table.header == HEADER_NO ||
            !line_is_like_header(source->table->ahead[0].text) ||
            fail(error,
                 "%s: begins like a table; name its column with --text, or give --delimiter none "
                 "for a text a line",
                 source->name));
}
