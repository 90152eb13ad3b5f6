from dataclasses import replace
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import ROOT
from tiny_study import examples, tiny_model

from hamd.models.dialogue import RoleId
from hamd.models.raters.config import ModelConfig, Preset
from hamd.models.raters.mgmt.model import TextModel
from hamd.models.scales import HAMD17
from hamd.training.corpus import TEST_BATCHES, parse_entry, read_corpus
from hamd.training.examples import example_from_record, record_from_example
from hamd.training.noise import Noise
from hamd.training.phrases import read_phrases
from hamd.training.scorer.augmentation import SceneBank, mask_scenes
from hamd.training.scorer.loop import fit
from hamd.training.scorer.options import TrainingOptions
from hamd.training.shipped import split

CORPUS = read_corpus(ROOT / "corpus")
INTERVIEWS = [example for example in CORPUS if example.whole]
SOME = INTERVIEWS[::40]
NOISE, BANK = Noise(SOME), SceneBank(SOME)


def test_the_corpus_follows_its_labelling_rules():
    assert len({example.id for example in CORPUS}) == len(CORPUS)
    for example in INTERVIEWS:
        assert sorted(example.scores) == list(range(1, 18)), example.id
        assert len(example.phq8) == 8, example.id
        assert sum(line.role is RoleId.CLINICIAN for line in example.dialogue) >= 45, example.id
        assert any(line.suicidal for line in example.lines) == bool(example.scores[3]), example.id
        assert {item for item, score in example.scores.items() if score is not None} <= {8, 9, *example.scenes}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_level_of_every_item_occurs(language):
    seen = [pair for example in CORPUS if example.language == language for pair in example.scores.items()]
    assert min(seen.count((item.number, level)) for item in HAMD17.items for level in range(item.maximum + 1)) >= 8


def test_a_phrase_has_a_level_of_its_item_or_a_question_that_it_leaves_unanswered():
    on_items = [phrase for phrase in read_phrases(ROOT / "corpus") if phrase.item]
    assert {phrase.item for phrase in on_items} == {item.number for item in HAMD17.spoken_items}
    for phrase in on_items:
        assert phrase.question if phrase.score is None else phrase.score <= HAMD17.item(phrase.item).maximum, phrase


def test_an_excerpt_is_parsed():
    example = parse_entry("@4=2+5=-\nC: Sleep?\nP!: Hours. I wish I never woke.", "x", "en01")
    assert (example.scores, example.scenes, example.whole) == ({4: 2, 5: None}, {4: [0, 1], 5: [0, 1]}, False)
    assert [line.suicidal for line in example.lines] == [False, True]


def test_an_aside_bears_on_its_own_item_and_leaves_the_turn_whole():
    example = parse_entry("@12=0+6=2\nC: Appetite?\nP: Fine, but {6 I wake at four}.", "x", "enM1", marks_asides=True)
    assert [(line.line.text, line.topics) for line in example.lines[1:3]] == [
        ("Fine, but ", {12}),
        ("I wake at four", {6}),
    ]
    assert (example.scores[12], example.scores[6], example.scores[1]) == (0, 2, None)
    assert [(turn.line.text, turn.items) for turn in example.turns[1:]] == [("Fine, but I wake at four.", (12, 6))]


@pytest.mark.parametrize("entry", ["C: No scene", "@4=3\nC: Out of range", "@18=0\nC: No such item", "@1=0\nX: Who"])
def test_a_bad_entry_is_refused(entry):
    with pytest.raises(ValueError):
        parse_entry(entry, "x", "en01")


@given(st.sampled_from(SOME))
def test_labels_survive_the_record(example):
    back = example_from_record(record_from_example(example))
    assert [line[:2] for line in back.lines] == [line[:2] for line in example.turns]  # the text, role and scenes
    assert (back.scores, back.level) == (example.scores, example.level)


@given(st.sampled_from(SOME), st.integers(0, 999))
def test_noise_keeps_the_suicide_marks(example, seed):
    noisy = NOISE(example, Random(seed))
    assert sum(line.suicidal for line in noisy.lines) == sum(line.suicidal for line in example.lines)
    assert noisy.scores == example.scores


@given(st.sampled_from(["en", "zh"]), st.integers(0, 999))
def test_a_recombined_interview_has_the_scenes_behind_its_scores(language, seed):
    interview = BANK.interview(language, Random(seed))
    assert interview.scenes.keys() == interview.scores.keys()


def test_the_shipped_model_never_trains_on_what_calibrates_or_measures_it():
    epochs, validation = split(CORPUS, [])
    training = [example for epoch in epochs for example in epoch]
    trained = {example.id for example in training}
    assert trained.isdisjoint(example.id for example in validation)
    assert not TEST_BATCHES & {example.group for example in [*training, *validation]}
    assert {example.marks_asides for example in validation} == {True, False}


def test_a_masked_scene_goes_or_loses_its_answers_and_has_no_score():
    def answered(example):
        return {labelled.items[0] for labelled in example.lines if labelled.line.role is not RoleId.CLINICIAN}

    whole, still_asked = INTERVIEWS[0], set()
    for seed in range(8):
        masked = mask_scenes(whole, 0.5, Random(seed))
        gone = answered(whole) - answered(masked)
        assert gone and masked.scores == whole.scores | dict.fromkeys(gone)
        still_asked.add(gone <= masked.scenes.keys())
    assert still_asked == {True, False}


class Interrupted(Exception):
    pass


def test_the_papers_bert_learns_and_a_resumed_run_ends_the_same(tmp_path):
    examples = [replace(example, lines=example.lines[12:20]) for example in INTERVIEWS[:2]]
    options = TrainingOptions(epochs=4, batch_size=2, recombined_share=0, masking=0, device="cpu")
    losses = []

    def train(checkpoint, stop_at=None):
        def watch(step):
            losses.append(step.validation_loss)
            if step.done == stop_at:
                raise Interrupted

        torch.manual_seed(0)
        model = TextModel(ModelConfig(preset=Preset.PAPER))
        model.encoder.bert.embeddings.word_embeddings.requires_grad_(False)  # 64 million weights, which only cost time
        fit(model, examples, examples, options, checkpoint, watch)
        return model.own_weights()

    straight = train(None)
    assert losses[-1] < losses[0]
    with pytest.raises(Interrupted):
        train(tmp_path / "state", stop_at=2)
    resumed = train(tmp_path / "state")
    assert len(losses) == 8
    assert all(torch.allclose(straight[name], resumed[name], atol=1e-5) for name in straight)


def test_the_cache_gives_the_same_vectors_and_encodes_only_changed_passages(tmp_path):
    model = TextModel.load(tiny_model(tmp_path))
    dialogue = examples()[0].dialogue
    dialogue[5] = dialogue[5]._replace(text="i sleep " * 600)  # spans three passages
    corrected = [*dialogue[:5], dialogue[5]._replace(text="i sleep " * 599 + "i eat"), *dialogue[6:]]
    versions = [model.packer.talk([lines]) for lines in (dialogue, corrected, dialogue)]
    expected, encoded = [model.encoder(passages) for passages in versions], []
    model.encoder.project.register_forward_hook(lambda module, inputs, output: encoded[-1].extend(output))
    model.encoder.use_cache()
    for passages, vectors in zip(versions, expected, strict=True):
        encoded.append([])
        assert torch.allclose(model.encoder(passages), vectors, atol=1e-5)
    assert list(map(len, encoded)) == [sum(map(len, versions[0].batches)), 3, 0]
