#include "hub/tokenizer_class.h"

#include "base/json.h"
#include "base/utf8.h"
#include "hub/folder.h"

#define CLASS_KEY "tokenizer_class"

/* Each of these names may have an ending, such as Fast. */
static const char *const plain_classes[] = {"PreTrainedTokenizer", "TokenizersBackend", NULL};

static const char *const bert_classes[] = {
    "BertTokenizer",       "DistilBertTokenizer",  "ElectraTokenizer",  "ConvBertTokenizer",
    "MobileBertTokenizer", "SqueezeBertTokenizer", "LayoutLMTokenizer", NULL};

static const char *const xlm_roberta_classes[] = {"XLMRobertaTokenizer", "CamembertTokenizer",
                                                  NULL};

/* They call MeCab, jieba, Moses or the like, or expect text that such a program has split. */
static const char *const splitting_classes[] = {
    "BertJapaneseTokenizer", "RoFormerTokenizer", "CpmTokenizer",
    "CpmAntTokenizer",       "XLMTokenizer",      "FlaubertTokenizer",
    "BertweetTokenizer",     "PhobertTokenizer",  NULL};

/* NULL if none is named. */
static const char *class_of(const struct tokenizer_source *source) {
    return json_text(source->config, CLASS_KEY, json_text(source->model_config, CLASS_KEY, NULL));
}

static bool is_among(const char *class, const char *const *names) {
    while (class && *names && !starts_with(class, *names))
        names++;
    return class && *names;
}

bool tokenizer_class_check(const struct tokenizer_source *source) {
    const char *class = class_of(source);
    bool is_in_own_file = json_text(source->config, CLASS_KEY, NULL);
    const char *file = is_in_own_file ? TOKENIZER_CONFIG_FILE : CONFIG_FILE;
    if (is_among(class, splitting_classes))
        return fail(source->error,
                    "%s/%s: cannot represent " CLASS_KEY
                    " \"%.60s\", which needs an outside word splitter",
                    source->folder, file, class);
    if (class && !source->tokenizer && !is_among(class, bert_classes) &&
        !starts_with(class, "MPNetTokenizer"))
        return fail(source->error,
                    "%s/%s: cannot represent " CLASS_KEY " \"%.60s\" without a " TOKENIZER_FILE,
                    source->folder, file, class);
    const json_t *own_code = json_object_get(source->config, "auto_map");
    return !(json_is_array(own_code) || json_object_get(own_code, "AutoTokenizer")) ||
           folder_refuse(source->folder, TOKENIZER_CONFIG_FILE, "auto_map", own_code,
                         source->error);
}

bool tokenizer_class_is_plain(const struct tokenizer_source *source) {
    return is_among(class_of(source), plain_classes);
}

bool tokenizer_class_is_berts(const struct tokenizer_source *source) {
    return class_of(source)
               ? is_among(class_of(source), bert_classes)
               : source->model_config && !json_says(source->model_config, "model_type", "mpnet");
}

static bool has_type(const struct tokenizer_source *source, const char *type) {
    return json_says(source->model_config, "model_type", type);
}

bool tokenizer_class_is_robertas(const struct tokenizer_source *source) {
    return class_of(source) ? starts_with(class_of(source), "RobertaTokenizer")
                            : has_type(source, "roberta");
}

bool tokenizer_class_is_xlm_robertas(const struct tokenizer_source *source) {
    bool is_of_family = has_type(source, "xlm-roberta") || has_type(source, "camembert");
    return class_of(source) ? is_among(class_of(source), xlm_roberta_classes) &&
                                  (is_of_family || has_type(source, "roberta"))
                            : is_of_family;
}
