import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parts import line_page

from laser_hf import Page
from laser_hf.labels import ValueFormat, is_right
from laser_hf.labels.amounts import parse_amount
from laser_hf.labels.matching import find_places

DATE, AMOUNT, TEXT = ValueFormat("date"), ValueFormat("amount"), ValueFormat()


def found(typed, printed, form):
    page = Page.from_dict(line_page(printed))
    return [page.text_of(words) for _, words in find_places([page], typed, form, form.on([page]))]


@pytest.mark.parametrize(
    ("typed", "printed", "form"),
    [
        ("2014-05-07", "7. Mai 2014", DATE),
        ("2014-08-03", "August 3 , 2014", DATE),
        ("2014-03-25", "25/03/14", DATE),
        ("2014-03-25", "03/25/2014", DATE),
        ("2014-03-01", "1er mars 2014", DATE),
        ("2014-03-01", "01-MAR-14", DATE),
        ("2014-03-01", "1. März 2014", DATE),
        ("4904.94", "4.904,94", AMOUNT),
        ("4355.86", "£4 355.86", AMOUNT),
        ("4355.86", "CHF4'355.86", AMOUNT),
        ("-12.50", "-12,50€", AMOUNT),
        ("-12.50", "(12.50)", AMOUNT),
    ],
)
def test_a_typed_value_is_found_as_printed_and_normalised(typed, printed, form):
    assert found(typed, f"Item 3 of 17\nValue {printed} net\nThanks", form) == [printed]
    assert form.value(printed) == typed


@given(
    st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)),
    st.sampled_from(["%d.%m.%Y", "%d/%m/%y", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d"]),
)
def test_any_date_reads_back(date, pattern):
    assert ValueFormat("date", day_first=True).value(date.strftime(pattern)) == date.isoformat()


@given(
    st.integers(-(10**10), 10**10),
    st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]),
    st.sampled_from(["{}", "{} €", "RM {}", "${}"]),
)
def test_any_amount_reads_back(cents, marks, pattern):
    amount = Decimal(cents) / 100
    assert parse_amount(pattern.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks)))) == amount


def test_the_page_says_how_it_writes_dates_and_amounts():
    german, american = (Page.from_dict(line_page(text)) for text in ("25/04/2020 9,50", "04/25/2020 9.50"))
    assert [DATE.on([page]).value("03/04/2020") for page in (german, american)] == ["2020-04-03", "2020-03-04"]
    assert [AMOUNT.on([page]).value("1.250") for page in (german, american)] == ["1250", "1.250"]
    assert DATE.value("03/04/2020") is None


def test_every_place_of_a_value_is_a_candidate():
    assert found("9.5", "Tea 9.50\nTotal 9.50\nCash 19.50", AMOUNT) == ["9.50", "9.50"]


def test_text_is_found_fuzzily_and_across_lines_but_judged_strictly():
    assert found("12 Harbour Street, Leeds", "Cafe\n12 Harb0ur Street\nLeeds\nTel 1", TEXT) == [
        "12 Harb0ur Street Leeds"
    ]
    assert found("Birch Tools", "Alder Timber", TEXT) == []
    assert not is_right("12 Harb0ur Street", TEXT, "12 Harbour Street", TEXT)
    assert is_right("12, HARBOUR ST.", TEXT, "12 Harbour St", TEXT)
    assert not is_right("95.0", AMOUNT, "9.50", AMOUNT)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (["2020-01-02", "3 May 2021"], "date"),
        (["9,50", "12"], "amount"),
        (["0047", "1182"], "text"),
        (["INV-1.50", "A 7"], "text"),
    ],
)
def test_a_columns_kind_comes_from_its_values(column, kind):
    assert ValueFormat.of(column).kind == kind
