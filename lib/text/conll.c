#include "text/conll.h"

#include "base/numbers.h"
#include "base/path.h"

static size_t add_fields(struct record *fields, const char *line) {
    const char *separators = strchr(line, '\t') ? "\t" : " ";
    size_t count = 0;
    for (; *(line += strspn(line, " \t")); count++) {
        size_t size = strcspn(line, separators), kept = size;
        while (line[kept - 1] == ' ')
            kept--;
        record_add_field(fields, line, kept);
        line += size;
    }
    return count;
}

bool conll_next(struct conll *conll, struct error *error) {
    record_clear(&conll->fields);
    conll->numbers.count = 0;
    for (struct line line;;) {
        if (!lines_next(conll->lines, &line, error) ||
            !lines_finish(conll->lines, &line, MIB, error))
            return false;
        bool is_break = !line.text || text_is_blank(line.text, line.size) ||
                        starts_with(line.text, "-DOCSTART-");
        if (!line.text || (is_break && conll->numbers.count > 0))
            return true;
        if (is_break || (starts_with(line.text, "# ") && strstr(line.text, " = ")))
            continue;
        size_t count = add_fields(&conll->fields, line.text);
        conll->columns = conll->columns ? conll->columns : count;
        if (count != conll->columns)
            return fail(error, "%s:%zu: expected %zu columns, found %zu",
                        input_name(lines_input(conll->lines)), line.number, conll->columns, count);
        *id_list_extend(&conll->numbers, 1) = (uint32_t)line.number;
    }
}

void conll_free(struct conll *conll) {
    record_free(&conll->fields);
    id_list_free(&conll->numbers);
}
