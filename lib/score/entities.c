#include "score/entities.h"

#include <string.h>

static char prefix_of(const char *tag) {
    if (!*tag || strcmp(tag, "O") == 0)
        return 'O';
    if (tag[1] && tag[1] != '-')
        return 'S';
    return (char)(strchr("BIE", *tag) ? *tag : *tag == 'L' ? 'E' : 'S');
}

static const char *type_of(const char *tag) {
    return strchr("BIESLU", *tag) && (!tag[1] || tag[1] == '-') ? tag + 1 + (tag[1] == '-') : tag;
}

bool entity_next(const char *const *tags, size_t count, struct entity *entity) {
    size_t start = entity->end;
    while (start < count && prefix_of(tags[start]) == 'O')
        start++;
    if (start == count)
        return false;
    *entity = (struct entity){start, start + 1, type_of(tags[start])};
    while (entity->end < count && strchr("BI", prefix_of(tags[entity->end - 1])) &&
           strchr("IE", prefix_of(tags[entity->end])) &&
           strcmp(type_of(tags[entity->end]), entity->type) == 0)
        entity->end++;
    return true;
}
