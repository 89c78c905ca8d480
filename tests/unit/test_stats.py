"""The arithmetic of src/stats, against numpy, scipy and plain definitions."""
import math
import subprocess

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from support import BUILD, PATIENCE, SANITIZED, built

VECTOR = [1.031, 1.052, 1.018, 1.044, 0.991, 1.037, 1.29, 1.026, 1.041, 1.033, 1.048, 1.022]


def ask_many(name, parameter, samples):
    lines = [f"{name} {parameter!r} " + " | ".join(" ".join(repr(float(x)) for x in side) for side in sides)
             for sides in samples]
    done = subprocess.run([built("drivers/stats")], input="\n".join(lines) + "\n", capture_output=True, text=True,
                          check=True, timeout=PATIENCE)
    return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]


def ask(name, parameter, *sides):
    return ask_many(name, parameter, [sides])[0]


def wealth(values, level, side=1):
    """The definition, in quadratic time."""
    scales = np.array([stats.median_abs_deviation(values[:i]) if i > 1 else 0 for i in range(len(values))])
    lead, total = side * (values - level), 0
    for reach in (0.25, 2):
        z = np.where(scales > 0, np.clip(lead / np.where(scales > 0, reach * scales, 1), -1, 1), np.sign(lead))
        z[abs(lead) < 1e-12] = 0
        total += sum(weight * np.cumprod(1 + stake * z) for stake, weight in ((0.95, 0.2), (0.55, 0.15), (0.25, 0.15)))
    return total


def test_a_known_sequence():
    gaps = np.log(VECTOR)
    path = ask("wealth", 0, gaps)
    assert [amount >= 40 for amount in path].index(True) + 1 == 10
    assert path[-1] == approx(198.888, abs=5e-4)
    assert np.exp(ask("sequence", 40, gaps)) == approx([1.01068, 1.06003], abs=5e-6)


def test_the_fewest_rounds():
    assert [ask("fewest", 0.025 / k)[0] for k in (1, 5, 20, 100)] == [7, 10, 12, 14]
    assert ask("fewest", 0.025)[1:] == [6, 4]
    for tail in (0.2, 0.025, 2 ** -7, 1e-3, 1e-7):
        for name, parameter, sides, fewest in zip(("sequence", "wilcoxon", "mann-whitney"), (1 / tail, tail, tail),
                                                  (1, 1, 2), map(int, ask("fewest", tail))):
            assert math.isnan(ask(name, parameter, *[range(fewest - 1)] * sides)[0])
            assert all(map(math.isfinite, ask(name, parameter, *[range(fewest)] * sides)))


@pytest.mark.parametrize("count, digits", [(9, 9), (40, 2), (40, 1), (300, 9)])
def test_wealth_and_interval_follow_the_definition(count, digits):
    values = np.round(np.random.default_rng(count).standard_t(2, count) / 20 + 0.02, digits)
    assert ask("wealth", 0.01, values) == approx(wealth(values, 0.01), rel=1e-9)
    low, high = ask("sequence", 40, values)
    assert wealth(values, low - 1e-7)[-1] >= 40 > wealth(values, low + 1e-7)[-1]
    assert wealth(values, high + 1e-7, -1)[-1] >= 40 > wealth(values, high - 1e-7, -1)[-1]


def test_a_long_sequence_narrows_on_the_truth_despite_an_outlier():
    values = np.random.default_rng(1).normal(0.5, 1, 50_000)
    values[100] = 1e15
    low, high = ask("sequence", 40, values)
    assert 0.3 < low < 0.5 < high < 0.7


def wilcoxon_p(values, level, side, method):
    return stats.wilcoxon(values - level, alternative=side, method=method, correction=True).pvalue


@pytest.mark.parametrize("count, tail", [(6, 0.025), (7, 0.025), (15, 0.001), (24, 0.025), (50, 0.005), (600, 0.025)])
def test_the_wilcoxon_interval_is_where_scipy_does_not_reject(count, tail):
    values = np.random.default_rng(count).standard_t(3, count)
    low, high = ask("wilcoxon", tail, values)
    method, step = "exact" if count <= 50 else "approx", 1e-11
    assert wilcoxon_p(values, low - step, "greater", method) <= tail < wilcoxon_p(values, low + step, "greater", method)
    assert wilcoxon_p(values, high + step, "less", method) <= tail < wilcoxon_p(values, high - step, "less", method)


@pytest.mark.parametrize("count, digits", [(12, 0), (60, 1), (150, 9)])
def test_the_wilcoxon_interval_with_ties_and_whole_number_arithmetic(count, digits):
    values = np.round(np.random.default_rng(count).normal(size=count), digits)
    ways = np.array([1] + [0] * (count * (count + 1) // 2), dtype=object)
    for rank in range(1, count + 1):
        ways[rank:] = ways[rank:] + ways[:-rank]
    dropped = sum(40 * below <= 2 ** count for below in np.cumsum(ways)) - 1
    averages = np.sort((np.add.outer(values, values) / 2)[np.triu_indices(count)])
    assert ask("wilcoxon", 0.025, values) == [averages[dropped], averages[-1 - dropped]]


@pytest.mark.parametrize("m, n, tail",
                         [(4, 4, 0.025), (4, 30, 0.025), (11, 9, 0.001), (20, 25, 0.025), (300, 200, 0.01)])
def test_the_mann_whitney_interval_is_where_scipy_does_not_reject(m, n, tail):
    random = np.random.default_rng(m * n)
    a, b = random.normal(1, 1, m), random.normal(0, 1, n)
    low, high = ask("mann-whitney", tail, a, b)

    def p(shift, side):
        return stats.mannwhitneyu(a - shift, b, alternative=side, method="exact" if m < 50 else "asymptotic").pvalue

    assert p(low - 1e-11, "greater") <= tail < p(low + 1e-11, "greater")
    assert p(high + 1e-11, "less") <= tail < p(high - 1e-11, "less")


@pytest.mark.parametrize("m, n, digits", [(8, 8, 0), (100, 100, 9), (30, 400, 2)])
def test_the_mann_whitney_interval_with_ties_and_whole_number_arithmetic(m, n, digits):
    random = np.random.default_rng(m)
    a, b = np.round(random.normal(size=m), digits), np.round(random.normal(size=n), digits)
    ways = np.array([1] + [0] * (m * n // 2), dtype=object)
    for i in range(1, m + 1):
        ways[n + i:] = ways[n + i:] - ways[:-(n + i)]
        for first in range(i):
            ways[first::i] = np.cumsum(ways[first::i])
    dropped = sum(40 * below <= math.comb(m + n, m) for below in np.cumsum(ways)) - 1
    shifts = np.sort(np.subtract.outer(a, b).ravel())
    assert ask("mann-whitney", 0.025, a, b) == [shifts[dropped], shifts[-1 - dropped]]


def test_rank_intervals_of_many_values_match_the_theory():
    a, b = np.random.default_rng(2).normal(size=(2, 100_000))
    reach = 1.96 * math.sqrt(math.pi / 3 / len(a))
    assert np.diff(ask("wilcoxon", 0.025, a))[0] == approx(2 * reach, rel=0.02)
    assert np.diff(ask("mann-whitney", 0.025, a, b))[0] == approx(2 * reach * math.sqrt(2), rel=0.02)


@pytest.mark.parametrize("tail", [0.25, 0.025, 1e-6])
def test_critical_values(tail):
    freedoms = [1, 2, 3, 4, 5, 12, 31]
    assert ask("critical", tail, freedoms) == approx([stats.norm.isf(tail), *stats.t.isf(tail, freedoms)], rel=1e-6)


def test_descriptions_match_numpy():
    random = np.random.default_rng(3)
    samples = [np.round(random.lognormal(size=count), digits) + offset
               for count in (2, 3, 4, 5, 10, 33, 1000) for digits, offset in ((9, 0), (0, 1), (3, 1e9), (3, -50))]
    for values, found in zip(samples, ask_many("describe", 0.95, [[values] for values in samples])):
        assert found == approx([np.median(values), stats.median_abs_deviation(values), np.percentile(values, 95),
                                values.mean(), values.std(ddof=1), values.std() / abs(values.mean())], rel=1e-6)
    assert ask("describe", 0.95, [0.1] * 7) == [0.1, 0, 0.1, 0.1, 0, 0]
    assert ask("describe", 0.5, [1e308] * 2 + [1.5e308] * 2)[2:4] == [1.25e308] * 2


def shape_rates(samples, tick=0):
    return list(np.mean(ask_many("shape", tick, [[values] for values in samples]), axis=0))


@pytest.mark.parametrize("count", [7, 20, 60])
def test_ordinary_noise_rarely_has_a_shape(count):
    random = np.random.default_rng(count)
    size = 300, count
    spikes = 1 + (random.random(size) < 0.1) * 0.1 * (1 + random.pareto(1.5, size))
    quiet = random.lognormal(0, 0.01, size)
    for samples in (quiet, quiet * spikes, random.lognormal(0, 0.2, size)):
        assert max(shape_rates(samples)) <= 0.02
    assert shape_rates(np.round(random.normal(5.5, 0.1, size)), tick=1) == [0, 0, 0]


def test_each_shape_is_seen():
    random = np.random.default_rng(4)
    noise = random.lognormal(0, 0.01, (100, 40))
    assert shape_rates(noise * ([2] + [1] * 39)) == [1, 0, 0]
    assert shape_rates(noise * np.linspace(1, 1.3, 40)) == [0, 1, 0]
    assert shape_rates(noise * np.where(random.random(noise.shape) < 0.3, 1.15, 1))[2] > 0.85


@pytest.mark.parametrize("fraction", [0.1, 0.75, 0.99])
@pytest.mark.parametrize("tail", [0.0125, 1e-4])
def test_a_quantile_lies_between_the_binomial_ranks(fraction, tail):
    fewest = int(ask("quantile", tail, [1], [fraction])[2])
    assert math.isnan(ask("quantile", tail, range(fewest - 1), [fraction])[0])
    for count in (fewest, 3 * fewest, 20000):
        low, high, _ = ask("quantile", tail, np.random.default_rng(count).permutation(count), [fraction])
        below = stats.binom(count, fraction)
        assert below.cdf(low) <= tail < below.cdf(low + 1) and below.sf(high) <= tail < below.sf(high - 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_ends_of_a_ratio_of_means_just_reach_the_bound(seed):
    a, b = np.random.default_rng(seed).lognormal(0, 0.4, (2, 30))
    for weights, given in ((b, b), (np.ones(30), [])):
        low, high, fewest = ask("means", 0.025, a, given)
        scores = [(a - end * weights).sum() / np.linalg.norm(a - end * weights) for end in (low, high)]
        assert scores == approx(stats.norm.isf(0.025 / 3.18) * np.array([1, -1]))
    few = [ask("means", 0.025, a[:count], [])[0] for count in (int(fewest) - 1, int(fewest))]
    assert math.isnan(few[0]) and math.isfinite(few[1])


def test_the_simulation_keeps_its_promises(tmp_path):
    trace = tmp_path / "every-fourth.txt"
    trace.write_text("0.0101\n0.0102\n0.0100\n0.0150\n" * 100)
    done = subprocess.run([BUILD / "simulate", "40" if SANITIZED else "300", trace], capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) == 76


def test_the_simulation_of_profiles_keeps_its_promises():
    done = subprocess.run([BUILD / "simulate_profiles", "10" if SANITIZED else "60"], capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 10, done.stdout + done.stderr


def test_the_simulation_of_capacities_keeps_its_promises():
    done = subprocess.run([BUILD / "simulate_capacity", "3" if SANITIZED else "10"], capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 13, done.stdout + done.stderr


def test_the_simulation_of_histories_keeps_its_promises():
    done = subprocess.run([BUILD / "simulate_history", "30" if SANITIZED else "300"], capture_output=True, text=True,
                          timeout=PATIENCE)
    found = [int(line.split("|")[3].strip(" %")) for line in done.stdout.splitlines()
             if "spells" in line and "none" not in line]
    assert len(found) == 2 and min(found) >= (80 if SANITIZED else 90), done.stdout + done.stderr
    assert done.returncode == 0 and done.stdout.count("| 100% | 100% |") == 2, done.stdout + done.stderr
