"""Attribute files as people have them give the features that a clean file gives."""

import json
import re
import unicodedata

import numpy as np
import pytest
from tables import table

ITEMS = (
    "item,price,added,kind\nseñor1,1234.5,2024-01-31,é a\n"
    "i2,9.99,2024-02-01,é a\ni3,2,2023-03-02,b\n"
)


@pytest.mark.parametrize(
    "content",
    [
        "item;price;added;kind\nseñor1;1.234,50 €;31.01.2024;e\u0301 a\n"
        "i2;9,99;01.02.2024;é\u00a0a\ni3;2;02.03.2023;b\n",
        'item,price,added,kind\nseñor1,"$1,234.50",1/31/2024,é a\n'
        "i2,$9.99,2/1/2024,é a\ni3,$2,3/2/2023,b\n",
        table([line.split(",")[::-1] for line in ITEMS.splitlines()], None),
        table([line.split(",")[::-1] for line in ITEMS.replace("item", "Ware").splitlines()], None),
        table(
            [(str(at - 1) if at else "", line) for at, line in enumerate(ITEMS.splitlines())], None
        ),
        "Catalogue 2024\n" + ITEMS + "Total,1246.49,,\n",
        ITEMS.encode("cp1252"),
        ITEMS.replace("9.99", "\uff19\uff0e\uff19\uff19"),
        re.sub(r"(\d{4})-(..)-(..)", r"\1\2\3", ITEMS),
        "item,price,added,kind\nseñor1,1234.5,45322,é a\ni2,9.99,45323,é a\ni3,2,44987,b\n",
        ITEMS + "i2,,,\n",
        "Catalogue,Shop,May,2024\n" + ITEMS,
    ],
)
def test_attributes_are_the_same(reader, content):
    assert reader.described(content) == reader.described(ITEMS)


TAGS = {"señor1": ["a b", "c"], "i2": ["c"], "i3": ["d", "a b"], "i4": ["d"], "i5": []}


def tagged(spell, heading="tags"):
    return table([(item, spell(tags)) for item, tags in TAGS.items()], ("item", heading), "\t")


@pytest.mark.parametrize(
    "spell", [", ".join, ";".join, str, json.dumps, lambda tags: "{" + ",".join(tags) + "}"]
)
def test_lists_are_the_same(reader, spell):
    assert reader.described(tagged(spell)) == reader.described(tagged("|".join))


def test_commas_within_members(reader):
    clean = reader.described("item\tauthors\ni2\tRoe, Al|'Doc'\ni3\tRoe, Al\n")
    assert reader.described("item\tauthors\ni2\tRoe, Al; 'Doc'\ni3\tRoe, Al\n") == clean
    assert reader.described("item\tauthors\ni2\t['Roe, Al', \"'Doc'\"]\ni3\t['Roe, Al']") == clean


def test_columns_of_flags_are_as_a_list(reader):
    def rows(content):
        reader.described(content)
        start = reader.array("data.item.features.start", "<i8")
        matrix = np.zeros((len(TAGS), 3))
        at = (
            np.repeat(range(len(TAGS)), np.diff(start)),
            reader.array("data.item.features.index", "<i4"),
        )
        matrix[at] = reader.array("data.item.features.value", "<f8")
        return sorted(matrix.T.tolist())

    flags = tagged(
        lambda tags: "\t".join(str(int(tag in tags)) for tag in ["a b", "c", "d"]), "p\tq\tr"
    )
    assert rows(flags) == rows(tagged("|".join))


def test_a_final_stop_does_not_matter(reader):
    kinds = "item,kind\ni2,drama{}\ni3,Drama\n"
    assert reader.features(kinds.format(".")) == reader.features(kinds.format(""))


@pytest.mark.parametrize("typed", ["Épique", "ДРАМА", "ΈΠΟΣ"])
def test_case_does_not_matter_in_any_script(reader, typed):
    kinds = "item,kind\ni2,{}\ni3," + typed.lower() + "\n"
    assert reader.features(kinds.format(typed)) == reader.features(kinds.format(typed.lower()))


def test_typeset_punctuation_parts_words(reader):
    plots = "item,plot\ni2,un {} film{}noir\ni3,bon et noir\n"
    typeset = reader.features(plots.format("\u201cbon\u201d", "\u2014"))
    assert typeset == reader.features(plots.format("(bon)", "-"))


def test_a_condition_matches_the_whole_text_in_any_case(thaw, reader):
    long = "a" * 130
    reader.described(f"item,kind\nseñor1,Épique\ni2,{long}b\ni3,{long}c\n")

    def found(condition):
        rows = thaw.rows("recommend", "read.thaw", "--where", condition)
        return {row["item"] for row in rows}

    assert found("kind=éPIQUE") == found("kind=e\u0301pique") == {"señor1"}
    assert found(f"kind={long}B") == {"i2"}


@pytest.mark.parametrize("long", ["a" * 120, "Шерлок Холмс " * 6 + "1", "é" * 50, "é" * 300])
def test_a_condition_matches_a_long_text_however_it_is_typed(thaw, reader, long):
    apart = unicodedata.normalize("NFD", long)
    reader.described(f"item,kind\nseñor1,{long}\ni2,{long}2\ni3,{apart}\n")
    for typed in (long, long.upper(), f"{long}.", apart):
        rows = thaw.rows("recommend", "read.thaw", "--where", f"kind={typed}")
        assert {row["item"] for row in rows} == {"señor1", "i3"}


def test_an_attributes_name_may_have_any_case_in_any_script(thaw, reader):
    reader.described("item,Größe\nseñor1,a\ni2,b\ni3,a\n")
    rows = thaw.rows("recommend", "read.thaw", "--where", "GRÖSSE=b")
    assert [row["item"] for row in rows] == ["i2"]


def test_a_code_is_not_equal_to_its_number(thaw, reader):
    reader.described("item,zip,price\nseñor1,007,7.0\ni2,7,8\ni3,70,9\n")

    def found(condition):
        rows = thaw.rows("recommend", "read.thaw", "--where", condition)
        return {row["item"] for row in rows}

    assert found("zip=007") == found("price=7") == {"señor1"}
    assert found("zip=7") == {"i2"}
    assert found("zip!=7") == {"señor1", "i3"}


def test_a_value_that_does_not_fit_its_type_is_reported(thaw, reader):
    asked = ["recommend", "books.thaw", "--attr"]
    assert "'age' is a number, which 'abc'" in thaw(*asked, "age=abc").stderr
    spelled, plain = thaw(*asked, "age=70,5"), thaw(*asked, "age=70.5")
    assert (spelled.stdout, spelled.stderr) == (plain.stdout, plain.stderr)
    reader.described("item,size\ni2,XL\ni3,4\n", "--type", "size=number")
    assert "'size' is a number, which 'XL'" in reader.said


def test_attributes_without_a_header(reader):
    rows = "i2,b,1\ni3,b,5\ni4,c,9\n"
    assert reader.features(rows) == reader.features("item,p,q\n" + rows)
    reader.described("thing,shade\nlamp,red\n", status=1)
    assert "--header yes" in reader.said
    named = reader.described("thing,shade\nlamp,red\n", "--header", "more:yes")
    assert named == reader.described("item,shade\nlamp,red\n")


def test_attributes_that_match_nothing_are_reported(reader):
    reader.described("item,price\nI-2,4\nI-3,5\n")
    assert "WARNING: only 0 of the 2 items" in reader.said
