from hypothesis import given
from hypothesis import strategies as st

from laser_hf.grammar import END, Grammar, Phase, Span
from laser_hf.windows import cut_windows, merge_spans

LABELS = ["total", "total due", "due date", "date"]


@st.composite
def labelled_pages(draw, longest=5):
    spans, cursor = [], 0
    for length, label in draw(st.lists(st.tuples(st.integers(1, longest), st.none() | st.integers(0, 3)), max_size=30)):
        spans += [] if label is None else [Span(cursor, cursor + length, label)]
        cursor += length
    return spans, cursor


@given(labelled_pages())
def test_entities_survive_the_trip_through_a_legal_sequence(page):
    spans, count = page
    grammar = Grammar(LABELS)
    tokens = grammar.encode(spans, count)
    assert grammar.decode(tokens, count) == spans
    assert len(tokens) <= grammar.longest_sequence(count)
    assert all(
        token in grammar.legal_tokens(state, count)
        for state, token in zip(grammar.states(tokens, count), tokens[1:], strict=False)
    )


@given(st.integers(0, 12), st.randoms())
def test_every_walk_over_legal_tokens_is_the_sequence_of_its_entities(count, draw):
    grammar = Grammar(LABELS)
    tokens = grammar.encode([], count)[:1]
    while (state := grammar.states(tokens, count)[-1]).phase is not Phase.DONE:
        tokens.append(draw.choice(grammar.legal_tokens(state, count)))
    assert tokens[-1] == END
    assert grammar.encode(grammar.decode(tokens, count), count) == tokens


def test_a_sequence_is_spelled_as_in_the_paper():
    grammar = Grammar(LABELS)
    assert (
        grammar.spell(grammar.encode([Span(1, 2, 1)], 3), ["Pay", "9.50", "now"])
        == "Pay [B] 9.50 [E] total due [T] now"
    )


@given(st.integers(0, 3000), st.integers(8, 510))
def test_each_place_is_owned_by_one_window(length, size):
    windows = cut_windows(length, size, size // 4)
    assert [place for window in windows for place in range(window.own_start, window.own_end)] == [*range(length)]
    assert all(w.start <= w.own_start <= w.own_end <= w.end <= w.start + size for w in windows)


@given(labelled_pages(longest=40), st.integers(8, 60))
def test_entities_cut_by_windows_come_back_once_and_whole(page, size):
    spans, count = page

    def seen_by(window):
        clipped = (
            Span(max(s.start, window.start) - window.start, min(s.end, window.end) - window.start, s.label)
            for s in spans
        )
        return window, [(span, None) for span in clipped if span.start < span.end]

    assert [span for span, _ in merge_spans(map(seen_by, cut_windows(count, size, size // 4)))] == spans
