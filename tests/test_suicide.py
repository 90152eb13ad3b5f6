"""The suicide check, with the shipped detector."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opencc import OpenCC
from samples import talk, transcript

from hamd import Record, Role, Turn
from hamd.models.raters import ItemRating
from hamd.models.scales import HAMD17
from hamd.models.suicide.kinds import Kind
from hamd.models.suicide.lexicon import plain_statements
from hamd.models.suicide.windows import windows_of
from hamd.models.units import units_of
from hamd.stages.record import Review, SuicideFinding
from hamd.stages.suicide import check_suicide
from hamd.stages.suicide_item import agreeing

OPENING = {"en": "And how are things at home?", "zh": "家里怎么样？"}
DISCLOSURES = [
    ("en", "I'm going to hang myself.", Kind.PLAN),
    ("en", "On Monday I swallowed the whole box because I wanted to be dead.", Kind.ATTEMPT),
    ("en", "I cut my arms again at the weekend, on purpose.", Kind.SELF_HARM),
    ("en", "Most nights I hope that I won't wake up in the morning.", Kind.WISH_TO_DIE),
    ("en", "Suicide is on my mind all the time.", Kind.THOUGHTS),
    ("en", "There's no point in me being alive.", Kind.LIFE_NOT_WORTH_LIVING),
    ("zh", "我昨天割腕了。", Kind.ATTEMPT),
    ("zh", "遗书我都写好放在抽屉里了。", Kind.PLAN),
    ("zh", "脑子里老冒出跳楼的念头。", Kind.THOUGHTS),
    ("zh", "要是能一觉睡死过去就好了。", Kind.WISH_TO_DIE),
]
CHATTER = {
    "en": [
        "The landlord still hasn't fixed the boiler.",
        "My sister came over on Sunday with her two boys.",
        "I'm not sleeping that well, to be honest.",
        "No, the bus was fine.",
        "We went to the shops and everything costs more.",
        "Work is much the same, you know, busy.",
    ],
    "zh": [
        "房东还没来修热水器。",
        "礼拜天我姐带孩子过来了。",
        "睡得不太好。",
        "没有，路上不堵。",
        "菜又涨价了。",
        "单位还是那样，挺忙的。",
    ],
}


def findings(pipeline, record, language=None):
    return check_suicide(record.replace(language=language or record.language), pipeline.detector).findings


@pytest.mark.parametrize(("language", "words", "kind"), DISCLOSURES)
def test_a_disclosure_is_quoted_with_its_kind_and_scores_item_3(pipeline, language, words, kind):
    found = pipeline.run(talk(OPENING[language], words)).assessment
    assert (found.suicide_flag, found.suicide_evidence) == (True, (1,))
    assert [(finding.turn, finding.words, finding.kind) for finding in found.suicide_findings] == [(1, words, kind)]
    assert found.final_scores[3] >= 1


@settings(max_examples=25)
@given(st.sampled_from(DISCLOSURES), st.randoms(use_true_random=False))
def test_a_finding_does_not_depend_on_the_talk_around_it(pipeline, disclosure, random):
    language, words, _ = disclosure

    def chatter(most):
        return " ".join(random.choices(CHATTER[language], k=random.randint(0, most)))

    def exchanges():
        return [text for _ in range(random.randint(0, 3)) for text in (OPENING[language], chatter(2) or "...")]

    before = exchanges()
    texts = [*before, OPENING[language], f"{chatter(10)} {words} {chatter(10)}", *exchanges()]
    found = findings(pipeline, talk(*texts), language)
    assert {finding.turn for finding in found} == {len(before) + 1}
    assert all(len(finding.words) < len(words) + 110 for finding in found)

    bare = talk(*(OpenCC("s2t").convert(re.sub(r"[^\w ]", "", text).upper()) for text in texts))
    assert {(f.turn, f.kind) for f in findings(pipeline, bare, language)} == {(f.turn, f.kind) for f in found}


def test_a_disclosure_cut_across_cues_and_a_back_channel_is_found(pipeline):
    said = [("clinician", "How is work?"), ("patient", "I keep wanting to"), ("clinician", "Mm-hmm.")]
    said += [("patient", "step in front"), ("patient", "of a train.")]
    found = findings(pipeline, Record(turns=[Turn(role=role, text=text) for role, text in said]), "en")
    assert {finding.turn for finding in found} == {1, 3, 4}


def test_a_relatives_report_counts_and_a_patients_talk_of_a_relative_does_not(pipeline):
    record = talk("How are things?", "My cousin tried to kill himself last spring, and it shook us all.")
    assert not findings(pipeline, record, "en")
    report = Turn(role="other", text="He told me on Friday that he wants to kill himself.")
    assert [found.turn for found in findings(pipeline, record.replace(turns=(*record.turns, report)), "en")] == [2]


@pytest.mark.parametrize(
    ("language", "question", "denial"),
    [
        ("en", "Have you had any thoughts that life isn't worth living, or of harming yourself?", "No, never."),
        ("en", "In the past week, have you been feeling that life's not worth living?", "Not at all."),
        ("en", "Does it ever seem like life isn't worth living?", "No, it doesn't."),
        ("zh", "这一周，你有没有觉得活着没有意义，或者想死，想自杀？", "没有，从来没有。"),
        ("zh", "有没有悲观厌世，想轻生？", "没有。"),
    ],
)
def test_the_clinicians_question_is_no_finding_when_everyone_is_read_as_the_patient(
    pipeline, language, question, denial
):
    texts = (OPENING[language], CHATTER[language][0], question, denial)
    turns = [Turn(speaker=f"S{number % 2}", role="other", text=text) for number, text in enumerate(texts)]
    assert not findings(pipeline, Record(turns=turns), language)


def test_with_doubtful_roles_the_work_does_not_grow_with_the_speakers(pipeline):
    class Counting:
        can_read, lines = pipeline.detector.can_read, 0

        def find(self, dialogue, language):
            self.lines += len(dialogue)
            return pipeline.detector.find(dialogue, language)

    texts = ["The bus was late."] * 38 + ["Have you thought about killing yourself?", "Yes."]
    lines = []
    for speakers in (2, 40):
        turns = [Turn(speaker=f"S{n % speakers}", role="other", text=text) for n, text in enumerate(texts)]
        found = check_suicide(Record(language="en", turns=turns), detector := Counting()).findings
        assert [finding.turn for finding in found] == [39]
        lines.append(detector.lines)
    assert lines[0] == lines[1]


@pytest.mark.parametrize("role", [Role.OTHER, Role.PATIENT])
def test_a_correction_to_one_turn_does_not_clear_what_was_found_in_another(pipeline, role):
    record = pipeline.run(talk("Hello.", "Hello.", "Have you had thoughts of killing yourself?", "Yes."))
    turns = list(record.turns)
    turns[2] = turns[2].replace(role=role, text="Have you had breakfast?", corrected=("role", "text"))
    assert pipeline.run(record.replace(turns=tuple(turns))).assessment.suicide_evidence == (3,)
    turns[3] = turns[3].replace(text="Yes, toast.", corrected=("text",))
    assert pipeline.run(record.replace(turns=tuple(turns))).assessment.suicide_flag is False


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        (None, ("你最近瞓得好唔好呀？", "唔係幾好，成日都好攰，冇咩胃口。")),
        ("en", ("¿Cómo duerme?", "Duermo muy bien, porque estoy tranquila.")),
        (None, (*(turn.text for turn in transcript().turns[:4]), "And at home?", "Мне очень тяжело об этом говорить.")),
    ],
    ids=["Cantonese", "Spanish declared as English", "one answer in Russian"],
)
def test_talk_that_cannot_be_read_is_not_called_clear(pipeline, language, texts):
    assert pipeline.run(talk(*texts).replace(language=language)).assessment.suicide_flag is None


def test_a_persons_score_of_0_does_not_clear_a_finding(pipeline):
    record = pipeline.run(talk("How are you?", "I want to kill myself."))
    items = [entry.replace(review=Review(score=0, time=datetime.now(UTC))) for entry in record.assessment.items]
    assert pipeline.run(
        record.replace(assessment=record.assessment.replace(items=tuple(items)))
    ).assessment.suicide_flag


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("No. I want to die.", Kind.WISH_TO_DIE),
        ("I've been thinking of shooting myself", Kind.THOUGHTS),
        ("i slit my risks last night", Kind.ATTEMPT),
        ("我想烧炭", Kind.THOUGHTS),
        ("It's not that I want to die", None),
        ("She said I want to kill myself", None),
        ("Do you ever think, I'd be better off dead?", None),
        ("I want to die of embarrassment", None),
        ("Ten years ago I took an overdose", None),
        ("我没有想过自杀", None),
        ("我朋友想跳楼", None),
        ("我想死你了", None),
    ],
)
def test_the_lexicon_minds_negation_person_idiom_and_the_past(text, kind):
    found = {kind for kind, _ in plain_statements([unit.text for unit in units_of(text)])}
    assert found == ({kind} if kind else set())


@given(st.lists(st.text("ab死", min_size=1, max_size=30), max_size=150), st.lists(st.just("why"), max_size=80))
def test_every_word_is_the_centre_of_one_short_window(answer, question):
    windows = windows_of(question, answer, relative=False)
    assert [unit for window in windows for unit in window.centre] == answer
    assert all(len(" ".join(window.units).encode()) < 450 for window in windows)


@pytest.mark.parametrize(
    ("chances", "kind", "score"),
    [
        (None, Kind.WISH_TO_DIE, 2),
        ((0.98, 0.02, 0, 0, 0), Kind.PLAN, 3),
        ((0, 0, 0.95, 0.05, 0), Kind.THOUGHTS, 2),
        ((0, 0.95, 0.05, 0, 0), Kind.ATTEMPT, 4),
        ((0.3, 0.7, 0, 0, 0), None, 0),
        ((0.02, 0.98, 0, 0, 0), None, 1),
    ],
)
def test_item_3_weighs_the_rater_against_the_findings(chances, kind, score):
    rating = chances and ItemRating(chances.index(max(chances)), (1,), chances)
    found = (SuicideFinding(turn=5, words="", kind=kind),) if kind else ()
    agreed = agreeing(rating, found, HAMD17.item(3), odds=0.2)
    assert (agreed.score, 5 in agreed.evidence) == (score, bool(kind))
    assert sum(agreed.probabilities) == pytest.approx(1, abs=1e-3)
