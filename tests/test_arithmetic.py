"""Weights and clock times that are told only in numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import talk

from hamd.models.languages import normalise
from hamd.models.raters.mgmt.arithmetic import kilograms_lost, minutes_early, minutes_to_sleep
from hamd.models.raters.mgmt.quantities import patterns, with_digits


def computed(compute, text):
    results = (compute(with_digits(normalise(text)), language) for language in patterns())
    return next((result for result in results if result is not None), None)


@pytest.mark.parametrize(
    ("compute", "text", "expected"),
    [
        (kilograms_lost, "I was eighty-two kilos and now I'm seventy-six.", 6),
        (kilograms_lost, "I'm 76 now. I used to be 82.", 6),
        (kilograms_lost, "From one fifty to a hundred and sixty pounds.", -4.54),
        (kilograms_lost, "I was ten stone seven, I'm ten stone today.", 3.18),
        (kilograms_lost, "It was 70.5 kg, now 69.5 kg.", 1),
        (kilograms_lost, "以前一百三，现在一百二十二斤。", 4),
        (kilograms_lost, "I'm 54 years old and I weigh 80 kilos.", None),
        (kilograms_lost, "I'm usually 170 pounds, and I was 168 yesterday.", 0.91),
        (kilograms_lost, "80公斤变成77公斤了。", 3),
        (minutes_to_sleep, "Bed at eleven, asleep by ten past.", None),
        (minutes_to_sleep, "Head down at ten, and out by half past ten.", 30),
        (minutes_early, "I wake at four instead of six.", 120),
        (minutes_to_sleep, "I go to bed at half ten and I'm asleep by quarter to one.", 135),
        (minutes_to_sleep, "十一点半上床，两点才睡着。", 150),
        (minutes_to_sleep, "In bed by ten, and it takes two hours.", None),
        (minutes_early, "The alarm is set for seven, but I wake at twenty past four.", 160),
        (minutes_early, "以前六点半起，现在四点就醒。", 150),
    ],
)
def test_sums(compute, text, expected):
    assert computed(compute, text) == pytest.approx(expected, abs=0.01)


@given(st.integers(50, 85), st.integers(-9, 9))
def test_any_two_weights_in_either_order(then, loss):
    now = then - loss
    for text in (f"I was {then} kilos, now {now}.", f"Now I'm {now} kg, I was {then}.", f"原来{then}公斤，现在{now}。"):
        assert computed(kilograms_lost, text) == loss


@given(st.integers(0, 719), st.integers(0, 300))
def test_any_wait_for_sleep_across_midnight(bed, wait):
    first, second = (f"{time // 60 % 12 or 12}:{time % 60:02}" for time in (bed, bed + wait))
    assert computed(minutes_to_sleep, f"I go to bed at {first} and fall asleep at {second}.") == wait


@pytest.mark.parametrize(
    ("texts", "item", "score"),
    [
        (("Has your weight changed?", "It was 81 kilos a month ago, and it's 74 now."), 16, 2),
        (("Has your weight changed?", "It was 74 kilos a month ago, and it's 81 now."), 16, 0),
        (("Has your weight changed?", "From 90 to 84 kilos, on purpose. I've been dieting."), 16, 0),
        (("Has your weight changed?", "From 90 to 84 kilos, not on purpose."), 16, 2),
        (("体重有变化吗？", "上个月一百三，现在一百一十八。"), 16, 2),
        (("体重有变化吗？", "上个月一百一十八，现在一百三。"), 16, 0),
        (("How do you get off to sleep?", "Every night it's bed at ten and asleep at half one."), 4, 2),
        (("How do you get off to sleep?", "Every night it's bed at ten and asleep at quarter past ten."), 4, 0),
    ],
)
def test_the_sum_decides_the_score(pipeline, texts, item, score):
    assert pipeline.run(talk(*texts)).assessment.final_scores[item] == score
