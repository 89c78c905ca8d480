"""Expressions and templates, with Python, shlex and the real shells as oracles."""
import json
import random
import shlex
import shutil
import subprocess

import pytest

from support import PATIENCE, built

NAMES = {"budget": 64, "none": None, "on": True, "word": "a b", "list": ["x y", 2], "empty": [], "algo": 1,
         "algorithms": {"0": "Tree", "1": "Ring"}, "sample": {"name": "a", "path": "/p", "sizes": [3, 4]},
         "long": "9007199254740993", "checksum": "18446744073709551615", "nan": float("nan")}
SHELLS = [[path, *flags] for name, *flags in (["dash"], ["bash", "--posix"], ["bash"]) if (path := shutil.which(name))]


@pytest.fixture
def ask_all(tmp_path):
    def ask_all(requests):
        (tmp_path / "requests.json").write_text(requests if isinstance(requests, str) else json.dumps(requests))
        done = subprocess.run([built("drivers/template"), tmp_path / "requests.json"], capture_output=True, check=True,
                              timeout=PATIENCE)
        return [json.loads(line) for line in done.stdout.splitlines()]
    return ask_all


@pytest.fixture
def ask(ask_all):
    def ask(kind, text, **more):
        return ask_all([{"kind": kind, "text": text, "names": NAMES, "env": {"N": "8", "A-B": "c"},
                         "files": {"f": {"k": [5]}}, **more}])[0]
    return ask


@pytest.mark.parametrize("text, expected", [
    ("{budget .. 'k'} {4/2} {2^20} {4/2 .. ''} {2^20 .. 'B'} {1/4} {0.1 + 0.2}",
     "64k 2 1048576 2 1048576B 0.25 0.30000000000000004"),
    ("{-2^2} {2^-1} {2^3^2} {7 // 2} {-7 % 3} {1 << 4 | 1} {~0} {0x10} {1e3} {1 + 2 .. 3}",
     "-4 0.5 512 3 2 17 -1 16 1000 33"),
    ("{now_ns} {now_ns + 1} {now_ns // 1000} {long + 2}",
     "1798192715123456789 1798192715123456790 1798192715123456 9007199254740995"),
    ("{now_ns + 1 > now_ns} {long == 9007199254740993} {long > 2^53} {checksum == 18446744073709551614}",
     "true true true false"),
    ("{(1 << 62) * 4} {math.maxinteger + 1 > 0}", "18446744073709551616 true"),
    ("{algorithms[algo]} {algorithms['0']} {algorithms[2/2]} {algorithms[7] or 7} {algorithms[none] or '-'}",
     "Ring Tree Ring 7 -"),
    ("{sample} {sample .. '!'} {sample.sizes[2]} {#sample.sizes} {sample.nmae == nil} {sample != nil} {list[0] or 0}",
     "a a! 4 2 true true 0"),
    ("{env.N * 2} {env['A-B']} {env.UNSET or 'no'} {env['A' .. '-B']}", "16 c no c"),
    ("{exists('f')} {exists('g')} {json('f').k[1]} {json('g') == nil} {size('f') > 0}", "true false 5 true true"),
    (r"{matches(word, '^a\\s')} {matches(budget, [[^\d$]])} {matches(sample, sample)}", "true false true"),
    ("{math.floor(2.7)} {math.max(1, budget, env.N)} {math.pi > 3} {math.sqrt(16)}", "2 64 true 4"),
    ("{({10, 20})[2]} {({a = '}', ['b'] = 2}).a} {'{' .. \"}}\"} {#{1, 2, 3,}} {'a\\tb'}", "20 } {}} 3 a\tb"),
    ("{nan < 1} {nan >= 1} {nan == nan} {'a' < 'b'} {1 != 2} {not none} {'1' == 1}",
     "false false false true true true false"),
    ("{{{budget}}} ${HOME} ${A:-${B:-{x}}} ${{C}} {list}", "{64} ${HOME} ${A:-${B:-{x}}} ${C} x y,2"),
    ("{1 --[[ } ]] + 1} {false and nowhere} {on or nowhere}", "2 false true"),
])
def test_what_is_written(ask, text, expected):
    assert ask("text", text) == {"value": expected}


def test_a_number_keeps_its_spelling_until_it_is_computed(ask_all):
    asked = '[{"kind": "text", "text": "{v} {m.v} {v .. \'x\'} {v + 0}", "names": {"v": 1.10, "m": {"v": 1e3}}}]'
    assert ask_all(asked) == [
        {"value": "1.10 1e3 1.10x 1.1"}]


@pytest.mark.parametrize("text, expected", [("{budget}", 64), ("{list}", ["x y", 2]), ("{none}", None), ("{on}", True),
                                            (" {budget}", " 64"), ("", ""), ("{ {1, {a = 2}} }", [1, {"a": 2}])])
def test_one_placeholder_keeps_its_type(ask, text, expected):
    assert ask("typed", text) == {"value": expected}


@pytest.mark.parametrize("kind, text, expected", [
    ("text", "awk '{print $1}'", "double them"), ("words", "find -exec rm {} +", "double them"),
    ("text", "a}", "double them"), ("text", "{budget", "double them"), ("text", "${HOME", "never closed"),
    ("text", "x{none}", "--set none="), ("words", "x {none}", "--set none="),
    ("text", "{env.UNSET}", "env.UNSET is nil"),
    ("value", "none + 1", "none is nil"), ("value", "sample.nmae .. 'x'", "sample.nmae is nil"),
    ("value", "sample == 'a'", "sample.name"), ("value", "'a' != sample", "sample.name"),
    ("value", "size(sample)", "sample.path"), ("value", "word * 2", "the text 'a b'"),
    ("value", "none.x", "none is nil"),
    ("value", "budget < none", "none is nil"), ("value", "env.N > 2", "env.N is the text"),
    ("value", "1 // 0", "divide by zero"), ("value", "1.5 | 1", "whole numbers"),
    ("value", "math.floor()", "math.floor"),
    ("value", "budget = 1", "=="), ("value", "on && on", "`and`"), ("value", "64k", "not a number"),
    ("value", r"'\d'", "backslash"), ("value", r"'a\0b'", "bad escape"), ("value", "matches(word, '(')", "parenthesis"),
    ("value", "env", "env.NAME"), ("value", "math.flor(1)", "floor"), ("value", "math.random(9)", "resumed"),
    ("value", "os.time()", "no function os.time"), ("value", "word:find('a')", "':'"), ("value", "_G", "unknown name"),
    ("value", "(function() while true do end end)()", "cannot define a function"), ("value", "1; x = 2", "';'"),
    ("value", "1) or (2", "')'"), ("value", "1, 2", "','"), ("value", "", "ends"),
    ("test", "budget", "not true or false"),
    ("value", "(" * 9999 + "1", "limit"), ("value", "1" + "+1" * 9999, "limit"),
    ("value", "list" + "[1]" * 9999, "limit"),
    ("script", "$(" * 9999 + "{on}", "limit"),
    *[("words", f"a {operator} b", "shell:") for operator in ["|", ">", "2>&1", "&&", ";", "$(x)", "`x`", "<", "&"]],
    ("words", "A=1 prog", "env:"), ("words", "a 'b", "never closed"), ("words", r"a \{on}", "backslash"),
    ("script", r"echo \{on}", "backslash"), ("script", "echo $(({word}))", "plain word"),
    ("script", "echo `echo {word}`", "plain word"), ("script", "cat <<E\n{word}\nE", "plain word"),
    ("script", "cat <<a\n{sample}\na", "end the here-document"), ("script", "cat <<{on}\n", "delimiter"),
    ("script", "cat <<E\n$x{on}\nE", "${NAME}"), ("script", r"echo $'\'' {word}", "read differently"),
], ids=lambda text: text[:30])
def test_refusals(ask, kind, text, expected):
    assert expected in ask(kind, text)["error"]


def test_errors_and_names_have_their_offsets(ask):
    assert ask("words", "{{ {budget + 1} | b")["offset"] == 16
    assert ask("text", "ab {1 + * 2}")["offset"] == 8
    assert ask("names", "{{ {a.b.c + d[e]} {size(env['X'])} {math.abs(1)}")["value"] == [
        "a.b@4", "d.@12", "e.@14", "size.@19()", "env.X@24", "math.abs@36()"]


def test_conditions(ask):
    assert [ask("test", text)["value"] for text in ("none", "on", "budget > 64")] == [False, True, False]


def test_a_declared_name_hides_a_built_in(ask):
    names = {"size": 3, "math": {"pi": 4}, "env": {"N": 5}}
    assert ask("text", "{size + 1} {math.pi} {env.N}", names=names) == {"value": "4 4 5"}
    assert "hides" in ask("value", "size('f')", names=names)["error"]


@pytest.mark.parametrize("step, first", [("{P}{P}", "x" * 1000), ("{P .. P}", "x" * 1000), ("{P + P}", "{1}"),
                                         ("{ {P, P} }", "{1}"), ("{P}", "{p60}")])
def test_params_that_explode_or_loop_are_stopped(ask, step, first):
    params = {f"p{i + 1}": step.replace("P", f"p{i}") for i in range(60)}
    assert "limit" in ask("value", "p60", params={"p0": first, **params})["error"]


def test_arithmetic_agrees_with_python(ask_all):
    rng = random.Random(1)

    def term(depth):
        if not depth:
            return str(rng.choice([rng.randint(1, 50), rng.randint(1, 99) / 8]))
        text = f"{term(depth - 1)} {rng.choice(['+', '-', '*', '/', '//', '%'])} {term(rng.randrange(depth))}"
        return rng.choice(["{}", "({})", "-({})"]).format(text)

    texts = [term(3) for _ in range(500)]
    for text, answer in zip(texts, ask_all([{"kind": "value", "text": text} for text in texts])):
        try:
            assert answer["value"] == pytest.approx(eval(text), rel=1e-12), text
        except (ZeroDivisionError, KeyError):
            pytest.raises(ZeroDivisionError, eval, text)


def test_words(ask):
    text = "prog {word} -x={word} '{word}|' \"$(a)\" {list} {empty} --l={list} '' {''} ${HOME} a\\ b\\\n c=d"
    assert ask("words", text)["value"] == [
        "prog", "a b", "-x=a b", "a b|", "$(a)", "x y", "2", "--l=x y,2", "", "", "${HOME}", "a b", "c=d"]


PIECES = ["'", '"', "\\", "$", "`", " ", "\n", "\t", ";", "&", "|", "(", ")", "{", "}", "#", "*", "~", "!", "<", ">",
          "$(echo no)", "`echo no`", "${x}", "$x", "a", "2", "=", ",", "é", "\\\n", "esac", "E", "-"]


def awkward(rng):
    return "".join(rng.choices(PIECES, k=rng.choice([0, 1, 1, 2, 5])))


def test_escaping_splitting_and_joining_undo_each_other(ask_all):
    rng = random.Random(2)
    texts = [awkward(rng) + awkward(rng) for _ in range(500)]
    assert ask_all([{"kind": "escape", "text": text} for text in texts]) == [{"value": text} for text in texts]
    lists = [texts[i:i + 4] for i in range(0, 500, 4)]
    joined = [answer["value"] for answer in ask_all([{"kind": "join", "text": words} for words in lists])]
    assert [shlex.split(line) for line in joined] == lists
    for lines in (joined, map(shlex.join, lists)):
        assert [answer["value"] for answer in ask_all([{"kind": "split", "text": line} for line in lines])] == lists


def test_plain_values_get_no_quotes(ask):
    assert ask("script", "x {budget} {sample.path} $(({budget}+1)) `y {on}` {list} A={list}")["value"] == (
        "x 64 /p $((64+1)) `y true` 'x y' 2 A='x y,2'")


# Each gives one word, with V standing for the value.
WORDS = [("{v}", "V"), ("'{v}'", "V"), ('"{v}"', "V"), ("a{v}{v}b", "aVVb"), ("$x{v}", "XV"), ('"$x{v}"', "XV"),
         ('"\\{v}"', "\\V"), ("'\\{v}'", "\\V"), ("\\\\{v}", "\\V"), ("\"'{v}'\"", "'V'"), ("'\"{v}\"'", '"V"'),
         ("\\'{v}", "'V"), ('"\\"{v}"', '"V'), ("a#{v}", "a#V"), ("{v}#'{v}'", "V#V"), ("${x}{v}", "XV"),
         ('"${y:-")"}{v}"', ")V"), ("$((1<<2))'{v}'", "4V"), ("$(( (1) ))\"{v}\"", "1V"),
         ("`echo '\"'`{v}", '"V'), ("${#x}{v}", "1V"), ("$x\\\n{v}", "XV")]
# Each prints its word, W, and a dot.
COMMANDS = ["printf %s. W", "(printf %s. W)", "case a in a) printf %s. W;; esac", "case a in (a) printf %s. W\nesac",
            "if true; then case a in b) ;; a) printf %s. W;; esac; fi", "# it's {v} (\"\nprintf %s. W\n",
            ": <<E\nit's \"\nE\nprintf %s. W", ": <<-'E' <<\\F\n\t`\n\tE\n'\nF\nprintf %s. W", ": case; printf %s. W",
            "f() {{ printf %s. W; }}; f", "z=W; printf %s. \"$z\"", "printf %s. W</dev/null"]


@pytest.mark.parametrize("shell", SHELLS, ids=" ".join)
def test_any_value_stays_text_in_a_real_shell(ask_all, tmp_path, shell):
    rng = random.Random(3)
    requests, expected = [], []
    for _ in range(600):
        value, (word, output) = awkward(rng), rng.choice(WORDS)
        for _ in range(rng.randrange(3)):
            word, output = '"$( ' + rng.choice(COMMANDS).replace("W", word) + ')"', output + "."
        requests.append({"kind": "script", "text": rng.choice(COMMANDS).replace("W", word), "names": {"v": value}})
        expected.append(output.replace("V", value) + ".")
    scripts = [answer["value"] for answer in ask_all(requests)]
    (tmp_path / "script").write_text("x=X; y=\n" + "".join(f"{script}\nprintf '\\0'\n" for script in scripts))
    done = subprocess.run([*shell, "script"], cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=PATIENCE)
    for script, printed, wanted in zip(scripts, done.stdout.split("\0"), expected):
        assert printed == wanted, script
    assert done.stdout.count("\0") == len(scripts) and not done.stderr


def test_random_templates_give_an_answer_or_an_error_within_the_text(ask_all):
    rng = random.Random(4)
    pieces = PIECES + ["{", "}", "{word}", "{list}", "{{", "}}", "<<", "$((", "$(", "$'", "[[", "]]", "..", "--",
                       "math.",
                       "size(", "[", "]", "1e", "0x", "not ", "sample", ".", "case "]
    requests = [{"kind": rng.choice(["text", "words", "script", "value"]), "names": NAMES,
                 "text": "".join(rng.choices(pieces, k=rng.randint(1, 7)))} for _ in range(5000)]
    answers = ask_all(requests)
    assert len(answers) == len(requests) and sum("value" in answer for answer in answers) > 500
    assert all(answer.get("offset", 0) <= len(request["text"].encode()) for request, answer in zip(requests, answers))
