#!/usr/bin/env bash
# make_folders.sh FOLDER: has transformers save small random models there, of each family and with each head.
set -euo pipefail

check_hub=$(realpath "$(dirname "$0")/../reference/check_hub.py")
mkdir -p "$1"
cd "$1"
printf '%s\n' '[PAD]' '[UNK]' '[CLS]' '[SEP]' '[MASK]' {a..z} '##'{a..z} : the of in to an with manner '##ly' '##ing' '##ed' >vocab.txt
narrow=(embedding_size=16 hidden_size=24 num_attention_heads=3 intermediate_size=40 num_hidden_layers=3)
"${PYTHON:-python3}" "$check_hub" make bert BertForPreTraining \
    + make bert-half BertModel 'dtype="float16"' \
    + make bert-classes BertForSequenceClassification num_labels=3 \
    + make bert-tags BertForTokenClassification 'id2label={"0": "O", "1": "B-LONG", "2": "B-SHORT"}' \
    + make distilbert DistilBertForMaskedLM 'dtype="bfloat16"' \
    + make distilbert-classes DistilBertForSequenceClassification 'id2label={"0": "long", "1": "short"}' \
    + make distilbert-answers DistilBertForQuestionAnswering \
    + make electra ElectraForPreTraining embedding_size=16 \
    + make electra-number ElectraForSequenceClassification embedding_size=16 num_labels=1 \
    + make electra-tied ElectraForMaskedLM "${narrow[@]}" \
    + make electra-apart ElectraForMaskedLM "${narrow[@]}" seed=1
