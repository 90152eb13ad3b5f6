from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hamd.models.asr.whisper.pruning import prune_feed_forward
from hamd.models.asr.whisper.torch_engine import monotonic_starts
from hamd.models.asr.whisper.words import before_loop, in_simplified, without_credits
from hamd.models.audio.reading import Audio
from hamd.models.audio.speech import Speech
from hamd.models.audio.timeline import CELL_FRAMES, FRAME_SAMPLES, WINDOW_FRAMES, Span, TimedWord, runs
from hamd.models.audio.windows import pack_windows
from hamd.models.support.viterbi import best_path

SPEECH = Speech(Audio(np.random.default_rng(0).normal(size=9000 * FRAME_SAMPLES).astype(np.float16)))


def words(*texts):
    return [TimedWord(text, Span(index, index + 1), 1.0) for index, text in enumerate(texts)]


@given(st.lists(st.integers(1, 200), max_size=11))
def test_windows_hold_all_the_speech_once(lengths):
    mask = np.repeat(np.arange(len(lengths)) % 2 == 0, np.array(lengths, int) * CELL_FRAMES)
    windows = pack_windows(runs(mask), SPEECH.levels)
    assert [frame for window in windows for frame in window.frames] == np.flatnonzero(mask).tolist()
    for window in windows:
        assert 0 < len(window.frames) <= WINDOW_FRAMES
        assert len(window.frames) % CELL_FRAMES == 0
        assert len(window.read(SPEECH)) == len(window.frames) * FRAME_SAMPLES


def test_a_window_ends_at_its_last_pause_however_short():
    spans = [Span(0, 1320), Span(1400, 1520), Span(1524, 3000)]
    assert pack_windows(spans, SPEECH.levels)[0].frames[-1] == 1519


@torch.no_grad()
def test_pruning_takes_the_units_that_never_fire_and_no_others():
    torch.manual_seed(0)
    up, down, inputs = torch.nn.Linear(16, 512), torch.nn.Linear(512, 16), torch.randn(200, 16)
    up.bias[::2] = -9
    outputs = down(torch.nn.functional.gelu(up(inputs)))
    small_up, small_down = prune_feed_forward(up, down, inputs, outputs)
    assert sorted(small_up.bias.tolist()) == sorted(up.bias[1::2].tolist())
    units = torch.nn.functional.gelu(torch.nn.functional.linear(inputs, *small_up))
    assert torch.allclose(torch.nn.functional.linear(units, *small_down), outputs, atol=1e-4)


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 3))
def test_the_best_path_beats_every_other(seed, steps, speakers):
    random = np.random.default_rng(seed)
    scores, costs = random.normal(size=(steps, speakers)), random.uniform(-1, 2, steps)

    def worth(path):
        return scores[range(steps), path].sum() - costs[1:] @ [one != other for one, other in pairwise(path)]

    assert worth(best_path(scores, costs)) == pytest.approx(max(map(worth, product(range(speakers), repeat=steps))))


def test_alignment_follows_the_attention():
    affinity = np.repeat(np.eye(3), [2, 4, 3], axis=1)
    assert monotonic_starts(affinity).tolist() == [0, 2, 6]


@pytest.mark.parametrize(
    ("tokens", "kept"),
    [([1, 2] + [7, 8, 9] * 20, [1, 2, 7, 8, 9]), ([5] * 40, [5]), ([3, 4] * 5 + [6], [3, 4] * 5 + [6]), ([], [])],
)
def test_loops_are_cut_and_natural_repeats_are_not(tokens, kept):
    assert before_loop(tokens) == kept


@pytest.mark.parametrize(
    ("heard", "kept"),
    [
        ((" No.", " Thanks", " for", " watching!", " Next."), " No. Next."),
        (("没有", "字幕", "由", "Amara", ".org", "社区", "提供"), "没有"),
        ((" Thanks", " for", " coming."), " Thanks for coming."),
    ],
)
def test_subtitle_credits_over_no_speech_are_dropped(heard, kept):
    assert "".join(word.text for word in without_credits(words(*heard), lambda span: 0)) == kept


@pytest.mark.parametrize(
    "said",
    [(" I", " told", " her", " thanks", " for", " watching", " the", " kids."), tuple("我看电视连中文字幕都看不进去")],
)
def test_the_words_of_a_credit_stay_when_they_were_spoken(said):
    spoken = [TimedWord(text, Span(12 * index, 12 * index + 12), 0.9) for index, text in enumerate(said)]
    assert without_credits(spoken, lambda span: span.length) == spoken


def test_simplifying_keeps_the_words_apart():
    assert [word.text for word in in_simplified(words("沒有", "頭", "髮"))] == ["没有", "头", "发"]
