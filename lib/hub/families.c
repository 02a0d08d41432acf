#include "hub/families.h"

#include "base/buffer.h"
#include "model/stored_architecture.h"

extern const struct family mpnet_family, bert_family, distilbert_family, electra_family;
static const struct family *const families[] = {&mpnet_family, &bert_family, &distilbert_family,
                                                &electra_family};

const struct family *family_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strcmp(families[i]->name, name) == 0)
            return families[i];
    return NULL;
}

const struct family *family_of(const struct architecture *architecture) {
    const struct family *family = family_named(architecture_family(architecture));
    return family && architecture_has_design(architecture, &family->design) ? family : NULL;
}

char *family_list(void) {
    struct buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        buffer_printf(&list, "%s%s",
                      i == 0                       ? ""
                      : i + 1 < COUNT_OF(families) ? ", "
                                                   : " or ",
                      families[i]->name);
    return list.data;
}
