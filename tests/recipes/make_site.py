#!/usr/bin/env python3
"""Fills the current folder, which has glosses and squad.json, with stand-ins for what data.mk downloads."""

import bz2
import hashlib
import shutil
from pathlib import Path
from zipfile import ZipFile

TEXTS = Path("glosses").read_text().splitlines()
PAIR, ENTAILMENT = ["sentence1", "sentence2"], ["entailment", "not_entailment"]
TASKS = {  # archive: folder, text columns, label column, labels
    "CoLA": ("CoLA", ["sentence"], "label", "01"),
    "SST-2": ("SST-2", ["sentence"], "label", "01"),
    "STS-B": ("STS-B", PAIR, "score", "0135"),
    "QQP-clean": ("QQP", ["question1", "question2"], "is_duplicate", "01"),
    "MNLI": ("MNLI", PAIR, "gold_label", ["entailment", "neutral", "contradiction"]),
    "QNLIv2": ("QNLI", ["question", "sentence"], "label", ENTAILMENT),
    "RTE": ("RTE", PAIR, "label", ENTAILMENT),
    "WNLI": ("WNLI", PAIR, "label", "01"),
}


def table(header, rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [header, *rows])


def examples(columns, label=None, labels=()):
    return table(["index", *columns, *[label] * bool(label)],
                 ([i, *TEXTS[i:i + len(columns)], *([labels[i % len(labels)]] if label else [])] for i in range(12)))


for archive, (folder, columns, label, labels) in TASKS.items():
    with ZipFile(f"{archive}.zip", "w") as file:
        file.writestr(f"{folder}/train.tsv", examples(columns, label, labels))
        for split in ("_matched", "_mismatched") if folder == "MNLI" else ("",):
            file.writestr(f"{folder}/dev{split}.tsv", examples(columns, label, labels))
            file.writestr(f"{folder}/test{split}.tsv", examples(columns))
Path("AX.tsv").write_text(examples(PAIR))
Path("mrpc_dev_ids.tsv").write_text("2\t102\r\n5\t105\r\n")
for split in ("train", "test"):
    Path(f"msr_paraphrase_{split}.txt").write_text(
        table(["Quality", "#1 ID", "#2 ID", "#1 String", "#2 String"], ([i % 2, i, 100 + i, *TEXTS[i:i + 2]] for i in range(8))))
for split in ("train", "dev"):
    shutil.copy("squad.json", f"{split}-v2.0.json")

pages = "".join(f"<page>\n<title>Page {i}</title>\n<ns>0</ns>\n<id>{i + 1}</id>\n<revision>\n<id>1</id>\n"
                f"<text>[[Link|{text}]].</text>\n</revision>\n</page>\n" for i, text in enumerate(TEXTS))
site = '<siteinfo>\n<base>http://localhost/wiki/Main</base>\n<namespace key="10">Template</namespace>\n</siteinfo>'
dump = bz2.compress(f"<mediawiki>\n{site}\n{pages}</mediawiki>\n".encode())
for wiki, summed in (("simplewiki", dump), ("badwiki", b"")):
    Path(f"{wiki}-latest-pages-articles.xml.bz2").write_bytes(dump)
    Path(f"{wiki}-latest-sha1sums.txt").write_text(f"{hashlib.sha1(summed).hexdigest()}  {wiki}-20260101-pages-articles.xml.bz2\n")
