"""The search for steps, against numpy and scipy and on sequences whose steps are known."""
import subprocess
from collections import namedtuple

import numpy as np
import pytest
from scipy.stats import rankdata

from support import PATIENCE, built

Step = namedtuple("Step", "position earliest latest before after")
Answer = namedtuple("Answer", "position score p steps")


def ask(sequences, margin=0):
    text = "".join(" ".join(map(str, [margin, *map(float, values)])) + "\n" for values in sequences)
    done = subprocess.run([built("drivers/change_points")], input=text, text=True, capture_output=True, check=True,
                          timeout=PATIENCE)
    lines = [list(map(float, line.split())) for line in done.stdout.splitlines()]
    assert len(lines) == len(sequences)
    return [Answer(*line[:3], [Step(*line[i:i + 5]) for i in range(3, len(line), 5)]) for line in lines]


def scores(values):
    """Of the splits with 5 values a side or more, along the last axis."""
    count = values.shape[-1]
    before = np.arange(5, count - 4)
    sums = np.cumsum(rankdata(values, axis=-1) - (count + 1) / 2, axis=-1)
    return sums[..., before - 1] ** 2 / (before * (count - before))


def stairs(rng, noise, *parts):
    levels = np.concatenate([np.full(count, level) for count, level in parts])
    return levels * rng.lognormal(0, noise, len(levels))


def test_the_statistic_agrees_with_numpy_with_and_without_ties():
    rng = np.random.default_rng(1)
    sequences = [rng.normal(size=count).round(digits) for count in range(10, 90) for digits in (0, 9)]
    for values, answer in zip(sequences, ask(sequences)):
        assert answer.score == pytest.approx(scores(values).max(), rel=1e-12)
        assert answer.position == 5 + scores(values).argmax()


def test_p_agrees_with_many_more_permutations():
    rng = np.random.default_rng(2)
    sequences = [stairs(rng, 0.05, (count, 1), (12, 1.02)) for count in range(8, 38, 3)]
    for values, answer in zip(sequences, ask(sequences)):
        shuffled = rng.permuted(np.tile(values, (2000, 1)), axis=1)
        p = (scores(shuffled).max(axis=1) >= scores(values).max()).mean()
        assert abs(answer.p - p) < 0.015 + 4 * np.sqrt(p * (1 - p) / 199)


def test_flat_noise_of_any_shape_shows_a_step_about_once_in_100():
    rng = np.random.default_rng(3)
    draws = [rng.lognormal, rng.standard_cauchy, lambda size: rng.integers(0, 3, size)]
    sequences = [draw(size=rng.integers(10, 120)) for draw in draws for _ in range(700)]
    assert sum(bool(answer.steps) for answer in ask(sequences)) < 0.018 * len(sequences)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_clear_step_is_placed_exactly_wherever_it_lies(noise):
    rng = np.random.default_rng(4)
    places = list(range(4, 61)) * 3
    sequences = [stairs(rng, noise, (place, 1), (64 - place, 1.1)) for place in places]
    found = 0
    for place, values, answer in zip(places, sequences, ask(sequences, margin=0.02)):
        assert answer.steps or not 6 <= place <= 58
        for step in answer.steps:
            assert place - 1 <= step.earliest <= step.position == place <= step.latest <= place + 1
            assert (step.before, step.after) == pytest.approx((np.median(values[:place]), np.median(values[place:])))
            found += 1
    assert found > 0.9 * len(places)


def test_the_range_holds_a_step_that_is_small_beside_the_noise():
    rng = np.random.default_rng(5)
    answers = ask([stairs(rng, 0.02, (40, 1), (24, 1.04)) for _ in range(300)])
    steps = [answer.steps[0] for answer in answers if len(answer.steps) == 1]
    assert len(steps) > 280
    assert np.mean([step.earliest <= 40 <= step.latest for step in steps]) > 0.9
    assert np.median([step.latest - step.earliest for step in steps]) < 8


def test_several_steps_and_spikes():
    rng = np.random.default_rng(6)
    values = stairs(rng, 0.01, (30, 1), (25, 1.2), (35, 1.5), (30, 1.1))
    values[[7, 44, 101]] *= 5
    assert [step.position for step in ask([values], margin=0.02)[0].steps] == [30, 55, 90]


def test_a_step_within_the_margin_is_left_out():
    values = [1] * 20 + [1.01] * 20
    assert [len(ask([values], margin)[0].steps) for margin in (0, 0.02)] == [1, 0]
