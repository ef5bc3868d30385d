"""wsd-tag on tables, in each format, and as a co-process."""

import csv
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.wsd_tag.test_interfaces import Shown
from wsd_tag import WsdError
from wsd_tag.command import tag
from wsd_tag.command.records import rows_of
from wsd_tag.tagging.words import WORDNET_FIELDS

ROWS = [("T-1", 'The "bank", it failed;\r\nthe café closed.'), ("T-2", ""), ("T-3", "A dog")]


@pytest.fixture
def run(capsysbinary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*argv, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content.encode())
        tag.main(argv)
        return capsysbinary.readouterr().out.decode()

    return run


def table(rows, **options):
    buffer = io.StringIO()
    csv.writer(buffer, **options).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        table([("id", "text"), *ROWS]),
        "\ufeff"
        + table([(" ID", "Text ", "a,b"), ROWS[0], ("", "", ""), (), *ROWS[1:]], delimiter=";"),
        "sep=|\n" + table([("id", "text"), *ROWS], delimiter="|"),
        "\n" + table([("text", "id"), *(row[::-1] for row in ROWS)], delimiter="\t", quoting=1),
        "\ufeff" + "\r\n\n".join(json.dumps({"id": id, "text": text or None}) for id, text in ROWS),
    ],
)
def test_each_row_is_a_text_of_its_own(run, tagger, content):
    records = map(json.loads, run("--column=text", "--id=id", "a.csv", a_csv=content).splitlines())
    expected = [(id, w.start, w.sense_key) for id, text in ROWS for w in tagger.tag(text)]
    assert [(own["id"], own["start"], own["sense_key"]) for own in records] == expected


CELLS = st.text('ab",;\t\r\n ', max_size=6)


@given(st.lists(st.tuples(CELLS, CELLS)), st.sampled_from(",;\t"))
def test_any_cells_are_read_as_they_were_written(rows, delimiter):
    lines = io.StringIO(table([("id", "text"), *rows], delimiter=delimiter), newline="")
    assert [*rows_of(lines, "", "text", "id")] == [row for row in rows if "".join(row).strip()]


def test_one_column_keeps_its_commas_and_rows_get_numbers():
    assert [*rows_of(iter(["text\n", "a, b\n", "\n", "c\n"]), "", "text", "")] == [
        (1, "a, b"),
        (2, "c"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;body\n1;a\n", "a.csv: has no column 'text'; its columns are 'id', 'body'"),
        ("text,text\n", "several columns"),
        ("", "is empty"),
        ('id,text\n1,"a\nb"\n2,a, b\n', "line 4: .*3 cells"),
        ('id,text\n1,"a dog\n2,b\n', "line 2: .*end of data"),
        ('{"text": "a"}\n{"body": "a"}', "line 2: has no column 'text'; its columns are 'body'"),
        ('{"text": 5}', "line 1: 'text' holds no text"),
        ('{"text": "a"}\n\n{"text"', "line 3: not a line of JSON"),
        ('[\n{"text": "a"}]', "one JSON array"),
        ('{"text": "a"}\n[]', "line 2: not a JSON object"),
    ],
)
def test_a_bad_table_is_refused_by_its_place(run, capsysbinary, content, message):
    with pytest.raises(WsdError, match=message):
        run("--column=text", "--format=csv", "a.csv", a_csv=content)
    assert not capsysbinary.readouterr().out


def test_fields_and_confidence_choose_what_is_printed(run, tagger):
    text = "They called the wedding off, and saw an aardvark."
    fields = ["text", "particle", *WORDNET_FIELDS]
    records = [*map(json.loads, run(f"--fields={','.join(fields)}", text).splitlines())]
    words = tagger.tag(text)
    assert records == [{name: word.to_dict()[name] for name in fields} for word in words]
    kept = run("--min_confidence=0.9", "--fields=text", "--format=csv", text).split()
    assert kept == ["text", *(word.text for word in words if word.confidence >= 0.9)]
    assert 1 < len(kept) < len(words)


def test_no_cell_is_a_formula(run):
    ids = ["=1+1", "@SUM(A1)", "+a", "-a", " =a", "\tb", "-5"]
    content = table([("id", "text"), *((id, "A dog") for id in ids)])
    output = run(
        "--column=text", "--id=id", "--format=csv", "--fields=lemma", "a.csv", a_csv=content
    )
    rows = [*csv.reader(io.StringIO(output, newline=""))]
    assert rows == [["id", "lemma"], *([f"'{id}", "dog"] for id in ids[:-1]), ["-5", "dog"]]


def test_a_page_keeps_the_text_as_text(run, monkeypatch):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 30)
    text = "The <img src=x onerror=alert(1)> bank & </div> the river flowed on."
    content = table([("id", "text"), ("<script>", text), ("2", text)])
    page = run("--column=text", "--id=id", "--format=html", "a.csv", a_csv=content)
    shown = Shown(page[page.index("<body>") : page.index("</html>")])
    assert (shown.text, shown.tags) == (text * 2, {"body", "h2", "div", "ruby", "rt", "span", "b"})
    assert "a large natural stream" in page


def test_plain_text_becomes_conllu_and_is_tagged_alike_again(run):
    text = "The meeting took place, didn't it? See a.com/b.\nThey called the café off."
    output = run("--format=conllu", "--fields=sense_key", text)
    sentences = [block.splitlines() for block in output.removesuffix("\n\n").split("\n\n")]
    rebuilt = ""
    for lines in sentences:
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        assert [(row[0], len(row)) for row in rows] == [(str(n + 1), 10) for n in range(len(rows))]
        own = "".join(row[1] + " " * ("SpaceAfter=No" not in row[9]) for row in rows)
        assert f"# text = {own.strip()}" in lines
        rebuilt += own
    assert (len(sentences), rebuilt.split()) == (3, text.split())
    misc = [line.split("\t")[9] for line in sentences[0][-8:]]
    assert misc[1][:19] == "SenseKey=take_place"
    assert misc[2] == "SpaceAfter=No|SensePartOf=3"
    assert run("--format=conllu", "--fields=sense_key", "a.txt", a_txt=output) == output


def test_conllu_keeps_its_tokens_and_columns(run):
    rest = "\tl\tX\tx\tA=b\t0\tdep\t_\t"
    lines = [
        "# newdoc",
        "# text = ?",
        f"1-2\tDogs'{rest}_",
        f"1\tDogs{rest}Gloss=a",
        f"2\t'\u200e{rest}_",
    ]
    lines += [f"2.1\tbark{rest}_", f"3\tbones{rest}_"]
    output = run("--format=conllu", "--fields=synset_name", "a.conllu", a_conllu="\r\n".join(lines))
    lines[3] += "|SenseSynsetName=dog.n.01"
    lines[6] = lines[6][:-1] + "SenseSynsetName=bone.n.01"
    assert output == "\n".join(lines) + "\n\n"
    with pytest.raises(WsdError, match=r"a\.conllu, line 2: not an id"):
        run("--format=conllu", "a.conllu", a_conllu=f"1\tDogs{rest}_\n2 bark")


def test_a_long_line_gets_one_record(run, tagger, monkeypatch):
    monkeypatch.setattr("wsd_tag.tagging.parts.LONGEST", 30)
    lines = ["The dog barked. " * 4, "", "A cat"]
    records = [*map(json.loads, run("--lines", "a.txt", a_txt="\r\n".join(lines)).splitlines())]
    starts = [(own["line"], [word["start"] for word in own["words"]]) for own in records]
    assert starts == [(n, [w.start for w in tagger.tag(line)]) for n, line in enumerate(lines, 1)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_program_keeps_it_open_as_a_co_process(jobs):
    command = [sys.executable, "-m", "experiments.tag", "--lines", f"--jobs={jobs}"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        for line, lemmas in [(b"A dog\n", ["dog"]), (b"\n", []), (b"Two cats\r\n", ["two", "cat"])]:
            process.stdin.write(line)
            process.stdin.flush()
            assert [
                word["lemma"] for word in json.loads(process.stdout.readline())["words"]
            ] == lemmas
        process.stdout.close()  # while its reading thread still waits
        process.stdin.write(b"A dog\n")
        process.stdin.flush()
        assert (process.wait(60), process.stderr.read()) == (141, b"")
