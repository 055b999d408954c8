"""Files as people have them give the model that a clean file gives, or a message."""

import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from tables import HEADER, ROWS, table, write

DAYS = {"1706659200": (31, 1), "1706745600": (1, 2), "1709337600": (2, 3)}


def dated(form):
    names = {1: "Jan", 2: "Feb", 3: "Mar"}
    spelled = {k: form.format(d=d, m=m, name=names[m]) for k, (d, m) in DAYS.items()}
    return table([(*row[:3], spelled[row[3]]) for row in ROWS], separator="\t")


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zstd(content):
    """One frame of one block that is stored as it is (RFC 8878)."""
    block = (len(content) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)]) + block + content


def objects():
    return [
        {"user": {"id": user}, "sku": item, "stars": float(rating), "time": int(moment)}
        for user, item, rating, moment in ROWS
    ]


SAME = {
    **{f"separator {s!r}": table(separator=s) for s in [";", "\t", "|", "::", "   ", " , "]},
    **{f"headless {s!r}": table(header=None, separator=s) for s in [",", "\t", "|", "::", " "]},
    **{f"line end {end!r}": table(end=end) for end in ["\r\n", "\r", "\n \n,,,\n", ",\n"]},
    **{code: table().encode(code) for code in ["utf-8-sig", "utf-16", "utf-32", "cp1252"]},
    "utf-16-be": ("\ufeff" + table()).encode("utf-16-be"),
    "no last line end": table()[:-1],
    "no-break spaces": table(separator="\u00a0,\u00a0"),
    "all quoted": table([[f'"{cell}"' for cell in row] for row in ROWS]),
    "decimal commas": table(separator=";").replace(".", ","),
    "headless decimal commas": table(header=None, separator=";").replace(".", ","),
    "title": "Ratings by user, 2024\n\n" + table(),
    "title over no header": "My ratings\n" + table(header=None),
    "title as wide as the table": "Report,Shop,May,2024\n" + table(),
    "groups of columns": "Who,,What,\n" + table(),
    "remarks": "# made today\n```\n" + table() + "# end\n```\n",
    "excel's separator": "sep=;\n" + table(separator=";"),
    "totals": table() + "Total,5,11,\n",
    "joined files": table(ROWS[:2]) + table(ROWS[2:]),
    "other order": table([row[::-1] for row in ROWS], ("Date", "STARS", "Product", "customer_id")),
    "other language": table(header=("Kunde", "Artikel", "Note", "Zeit")),
    "numbered headings": table(header=("0", "1", "2", "3")),
    "pandas index": table([(str(at), *row) for at, row in enumerate(ROWS)], ("", *HEADER)),
    "r row names": table([(f'"{at + 1}"', *row) for at, row in enumerate(ROWS)], separator=" "),
    "name beside id": table(
        [("A Name", *row) for row in ROWS], ("product", "user", "product_id", *HEADER[2:])
    ),
    "gaps": table() + "u9,i9,NA,\nu9,i9,,\n,i9,4,\n",
    "psql": table([["-----+-----+-----+-----"], *ROWS, ["(5 rows)"]], separator=" | "),
    "sqlcmd": table([["----"] * 4, *ROWS, [], ["(5 rows affected)"]]),
    "markdown": table(
        [("", *row, "") for row in [HEADER, [":---"] * 4, *ROWS]], None, separator="|"
    ),
    "mysql's frame": "+---+---+\n"
    + table([("", *row, "") for row in [HEADER, *ROWS]], None, separator=" | ")
    + "+---+---+\n5 rows in set (0.00 sec)\n",
    "postgresql's dump": table([*ROWS, ("\\N", "i2", "4", "0"), ["\\."]], None, separator="\t"),
    "guarded ids": table([(f'="{row[0]}"', *row[1:]) for row in ROWS]),
    "header as a remark": "# " + table(separator=" "),
    "decorated headings": table(
        [row[::-1] for row in ROWS], ("time:float", "Rating (1-5)", "[Product Key]", "'user'")
    ),
    "date and time apart": table(
        [(*row[:3], time.strftime("%F,12:00 AM", time.gmtime(int(row[3])))) for row in ROWS],
        (*HEADER[:3], "date", "time"),
    ),
    "full-width digits": table().replace("4.5", "\uff14\uff0e\uff15"),
    "milliseconds": table([(*row[:3], row[3] + "000") for row in ROWS]),
    **{
        form: dated(form)
        for form in [
            "2024-{m:02}-{d:02}",
            "2024-{m:02}-{d:02}T01:30:00.000+01:30",
            "2024/{m}/{d} 00:00:00 UTC",
            "{d}/{m}/2024",
            "{m}/{d}/24 12:00 AM",
            "{d:02}.{m:02}.2024 00:00",
            "{m:02}.{d:02}.2024",
            "{d:02}-{name}-2024",
            "{name} {d}, 2024",
            "2024{m:02}{d:02}",
            "2024{m:02}{d:02}T000000Z",
            "2024-{m:02}-{d:02} 02:00:00 CEST",
            "{d:02}-{name}-24 12.00.00.000000 AM",
            "Wed {name} {d:2} 00:00:00 2024",
            "Wed {name} {d:02} 01:00:00 +0100 2024",
            "Wed {name} {d:02} 2024 01:00:00 GMT+0100 (Central European Standard Time)",
        ]
    },
    "day numbers": table([(*row[:3], str(int(row[3]) // 86400 + 25569)) for row in ROWS]),
    "json lines": "\n".join(map(json.dumps, objects())),
    "json array": json.dumps(objects(), indent=2),
    "wrapped json": json.dumps({"reviews": objects()}),
    "mongodb": "\n".join(
        json.dumps({"_id": {"$oid": "f"}, **row, "user": {"$oid": row["user"]["id"]}})
        for row in objects()
    ),
    **{kind.__name__: kind.compress(table().encode()) for kind in [gzip, bz2, lzma]},
    "zstd": zstd(table().encode()),
    "zip from macos": zipped({"d/": "", "__MACOSX/d/._r.csv": "\0", "d/r.csv": table()}),
}


@pytest.mark.parametrize("form", SAME)
def test_the_model_is_the_same(reader, form):
    assert reader.model(table()) == reader.model(SAME[form])
    assert sorted(reader.array("data.events.value", "<f8")) == [0, 1, 2.5, 3, 4.5]


WIDE = "user,a,b,c\nu1,5,4,3\nu2,1,2,3\n"
AMBIGUOUS = [
    (
        "user,item,date\na,x,01/02/2024\n",
        "line 2: in '01/02/2024'",
        "--dates mdy",
        "user,item,time\na,x,2024-01-02",
    ),
    (
        "user;item;plays\na;x;1.234\n",
        "line 2: in '1.234'",
        "--decimal comma",
        "user,item,count\na,x,1234",
    ),
    (
        'user,item,plays\na,x,"1,234"\n',
        "line 2: in '1,234'",
        "--decimal point",
        "user,item,count\na,x,1234",
    ),
    ("user,item,note\na,x,4\n", "'note'", "--columns rating=3", "user,item,rating\na,x,4"),
    ("user,item,note\na,x,4\n", "'note'", "--columns rating=none", "user,item\na,x"),
    (
        "user,item,rating,rating\na,x,4,2\n",
        "both headed",
        "--columns rating=3",
        "user,item,rating\na,x,4",
    ),
    (
        "user,item,liked\na,x,true\na,y,no\n",
        "'liked'",
        "--columns rating=3",
        "user,item,rating\na,x,1\na,y,0",
    ),
    ("1,2024-01-31,7\n", "has dates", "--columns user=1,item=3", "user,item\n1,7"),
    ("a;b,x\nc;d,y\n", "semicolon and comma", "--separator ,", "user,item\na;b,x\nc;d,y"),
    (WIDE, "never repeats", "--unrated 3", "user,item,rating\nu1,a,5\nu1,b,4\nu2,a,1\nu2,b,2"),
    (
        table().encode("utf-16-le").replace(b"\xf1", b"n"),
        "NUL",
        "--encoding UTF-16LE",
        table().replace("ñ", "n"),
    ),
]


@pytest.mark.parametrize(("content", "cause", "option", "clean"), AMBIGUOUS)
def test_doubt_stops_and_an_option_settles_it(reader, content, cause, option, clean):
    message = reader.refusal(content)
    assert cause in message
    assert option.split()[0] in message
    assert reader.model(content, *option.split()) == reader.model(clean)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table() + "u4,i2,4,5,1709337600\n", "line 7: the row that begins 'u4' has 5 fields"),
        (table() + "u4,i2\n", "line 7: the row that begins 'u4' has 2 fields"),
        (table() + "u4,i2,good,\n", "line 7: the rating 'good'"),
        (table() + "u4,i2,inf,\n", "line 7: the rating 'inf'"),
        (table() + "u4,i2,1,2023-02-29\n", "line 7: the time '2023-02-29'"),
        (table() + 'u4,"i2,1,\nu5,i2,1,\n', "line 7: a quotation mark is never closed"),
        (table().encode() + b"u4,caf\xe9,1,\n", "line 7: this is not valid UTF-8"),
        ("user,item,rating\n1,1,4,5\n2,1,3,5\n", "line 2: the row that begins '1' has 4"),
        ("user,rating\na,4\n", "no column for the item"),
        ('{"user":"a","item":"x"}\n{"user":\n', "line 2: this is not valid JSON"),
        ('[{"user":"a","item":"x"},\n', "cut short"),
        ('{"user":"a","items":["x","y"]}\n', "'items' holds lists"),
        ('[["a","x"]]', "must be a JSON object"),
        ("", "it is empty"),
        (table([]), "no ratings or events"),
        (gzip.compress(table().encode())[:-20], "cut short"),
        (b"PAR1\x15\x04\x15", "Parquet"),
        (zipped({"[Content_Types].xml": "<?xml", "xl/workbook.xml": ""}), "save the sheet as CSV"),
        (zipped({"README": "Hello", "r.csv": table()}), "2 files (README, r.csv)"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(reader, content, cause):
    assert cause in reader.refusal(content)


def test_a_member_of_a_zip_can_be_named(thaw, reader):
    write(zipped({"README": "Hello", "d/r.csv": table()}), "all.zip")
    thaw("train", "all.zip/d/r.csv", "--model", "popular", "-o", "member.thaw")
    assert Path("member.thaw").read_bytes() == reader.model(table())


def test_every_row_left_out_or_merged_is_counted(reader):
    reader.model(
        "Shop\nuser,item,rating,event\na,x,1,\na,x,2,\n,x,1,\nb,x,,\nb,y,,\n"
        + "c,x,,view\n" * 3
        + "Total,,4,\n"
    )
    for words in [
        "1 row above the table, at line 1",
        "1 row with an empty id, at line 5",
        "2 rows with no rating or count, the first at line 6",
        "1 row of totals, at line 11",
        "merged 1 repeated rating ",
        "merged 2 repeated events",
    ]:
        assert words in reader.said


def test_ids_stay_as_they_are(reader):
    cells = {'12" vinyl': '12" vinyl', '"a,""b""\nc"': 'a,"b"\nc', '"Hi" there': '"Hi" there'}
    cells |= {word: word for word in ["NA", "null", "7", "007", "7.0", "Total", "#1"]}
    assert reader.items(table([("u", cell, "1") for cell in cells], HEADER[:3])) == {
        *cells.values()
    }
    assert reader.items('u::"a::b"::1\nu::c: d::2\n') == {"a::b", "c: d"}
    assert reader.items("user,item\nu,4.0\nv,10.0\n") == {"4", "10"}


@pytest.mark.parametrize(
    ("content", "clean"),
    [
        ("user,item\n1,x\nNULL,y\n", "user,item\n1,x\n"),
        ("user,item\n1.0,x\nnan,y\n", "user,item\n1,x\n"),
        ("user:1,item:2\nuser:2,item:3\n", "user,item\nuser:1,item:2\nuser:2,item:3\n"),
        ("user,item,type\na,x,view\na,y,return\n", "user,item,event\na,x,view\na,y,return\n"),
        ("user,item,date\na,x,0000-00-00 00:00:00\n", "user,item,date\na,x,\n"),
        (
            "user,item,date,time\na,x,13/01/2024,2:30 PM\nb,x,02/01/2024,09:00\n",
            "user,item,date\na,x,2024-01-13 14:30\nb,x,2024-01-02 09:00\n",
        ),
    ],
)
def test_what_databases_mean(reader, content, clean):
    assert reader.model(content) == reader.model(clean)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,x,4,5\nb,y,3,0\n", "read as user=1, item=2, rating=3, timestamp=4"),
        ("user,item,date\na,x,24/01/31\n", "'24/01/31' at line 2 is 2031-01-24"),
        ('user,item\na,"12 inch\nb,disc 7"\n', "stray quotation marks may have joined rows"),
        ("user,item\na,x\nitem,user\ny,b\n", "if it is a heading"),
    ],
)
def test_a_guess_is_told(reader, content, words):
    reader.model(content)
    assert words in reader.said


def test_counts_are_not_ratings(reader):
    for content in ["user,item,plays\na,x,3\n", "a,x,3000\na,y,2\n"]:
        assert reader.model(content) != reader.model(content, "--feedback", "ratings")
    assert "needs numbers" in reader.refusal("user,item\na,x\n", "--feedback", "ratings")


def test_matrices(reader):
    clean = reader.model("user,item,rating\n1,2,-1.5\n1,6,0\n2,1,4\n")
    market = "%%MatrixMarket matrix coordinate real general\n% x\n2 6 3\n1 2 -1.5\n1 6 0\n2 1 4\n"
    assert reader.model(market) == clean
    assert "promises 3 entries but has 2" in reader.refusal(market[:-6])
    jester = "2,99,-1.5,99,99,99,0\n1,4,99,99,99,99,99.00\n"
    assert reader.model(jester, "--unrated", "99") == clean
    assert "--unrated" in reader.refusal(jester)
    assert reader.model(",1,2,6\n1,,-1.5,0\n2,4,,\n", "--unrated", "") == clean
    pivot = "Row Labels,1,2,6,Grand Total\n1,,-1.5,0,-1.5\n2,4,,,4\nGrand Total,4,-1.5,0,2.5\n"
    assert reader.model(pivot, "--unrated", "", "--header", "yes") == clean


def test_evidence_far_down_a_file_counts(reader):
    filler = "".join(f"u{at},x,1.250,01/02/2024\n" for at in range(100_000))
    content = "user,item,plays,date\n" + filler + 'v,señor,"2,5",01/13/2024\n'
    for code in ["utf-8", "cp1252"]:
        assert reader.items(content.encode(code)) == {"x", "señor"}
        assert set(reader.array("data.events.value", "<f8")) == {1250, 2.5}
        assert set(reader.array("data.events.time", "<f8")) == {1704153600, 1705104000}
    assert "line 100003:" in reader.refusal(content + "w,x,?!,\n")


def test_line_ends_in_quotes_survive_the_cuts_between_threads(reader):
    draw = random.Random(0)
    names = [
        "é" + "".join(draw.choices(["\n", "\r\n", ",", '"', "u1,x,1"], k=40)) for _ in range(50)
    ]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    content = table(
        [(f"u{at}", quoted[at % 50], "1") for at in range(30_000)], HEADER[:3], end="\r\n"
    )
    assert reader.items(content, "--threads", "2") == set(names)
    assert len(reader.array("data.events.value", "<f8")) == 30_000
    last = content.count("\n") + 1
    assert f"line {last}:" in reader.refusal(content + "u,x,bad\n")


@pytest.mark.parametrize("form", ["utf-16", "gzip", "zip from macos", "title"])
def test_a_slow_pipe(thaw, reader, form):
    content = Path(write(SAME[form])).read_bytes()
    words = [thaw.path, "train", "-", "--model", "popular", "-o", "piped.thaw", "--quiet"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, bufsize=0) as process:
        for at in range(60):
            process.stdin.write(content[at : at + 1])
            time.sleep(0.002)
        process.stdin.write(content[60:])
    assert Path("piped.thaw").read_bytes() == reader.model(table())


@pytest.mark.parametrize(
    "content",
    [
        "u1\nu2",
        "Customer No\nu1\nu2\n",
        ",user\n0,u1\n1,u2\n",
        "age;userId\n3;u1\n4;u2\n",
        "u1\r\nu2".encode("utf-16"),
        '["u1", "u2"]',
        '{"users": ["u1", "u2"]}',
        " user_id \n---------\n u1\n u2\n(2 rows)\n",
    ],
)
def test_id_lists(thaw, content):
    rows = thaw.rows("recommend", "books.thaw", "-n", "1", "--for", write(content))
    assert [row["user"] for row in rows] == ["u1", "u2"]


def test_lists_of_numbers_and_of_several_columns(thaw):
    words = ["recommend", "books.thaw", "-n", "1", "--for"]
    assert [row["user"] for row in thaw.rows(*words, write("[1,22, 3]"))] == ["1", "22", "3"]
    for content in ["u1,u2,u3\n", "item,user\nb1,u1\n"]:
        assert "the ids are those of column 1" in thaw(*words, write(content)).stderr


def test_a_list_with_an_odd_first_line(thaw):
    words = ["recommend", "books.thaw", "-n", "1", "--for", write("Kunde\nu1\nAnn B|2\n")]
    assert "--header" in thaw(*words, status=1).stderr
    assert [row["user"] for row in thaw.rows(*words, "--header", "yes")] == ["u1", "Ann B|2"]
    assert len(thaw.rows(*words, "--header", "no")) == 3


def test_pairs_histories_and_test_files_follow_the_same_rules(thaw):
    clean, messy = write(table(), "clean"), write(SAME["other order"].encode("utf-16"))
    for words in [
        ["predict", "books.thaw"],
        ["recommend", "books.thaw", "--user", "u1", "--history"],
    ]:
        assert thaw(*words, messy).stdout == thaw(*words, clean).stdout
    words = ["evaluate", "new-item-ratings.csv", "--model", "bias", "--predictions"]
    thaw(*words, "first.csv", "--test", clean)
    thaw(*words, "second.csv", "--test", messy)
    assert Path("first.csv").read_text() == Path("second.csv").read_text()


def test_movielens_as_published(reader, data_folder):
    small, large = data_folder / "ml-100k", data_folder / "ml-1m"
    clean = reader.model((small / "ratings.csv").read_bytes(), "--users", small / "users.csv")
    assert reader.model((small / "original/u.data").read_bytes()) == reader.model(
        (small / "ratings.csv").read_bytes()
    )
    named = b"user|age|gender|occupation|zip\n" + (small / "original/u.user").read_bytes()
    assert (
        reader.model((small / "original/u.data").read_bytes(), "--users", write(named, "u"))
        == clean
    )
    for films, title in [
        (small / "original/u.item", "Misérables, Les (1995)"),
        (large / "original/movies.dat", "Toy Story (1995)"),
    ]:
        assert title.encode() in reader.model("1,1,5\n", "--items", films)
        count = len(films.read_bytes().splitlines())
        assert len(reader.array("data.item.ids.start", "<i8")) == count
