"""Stillframe gives the answers that were recorded from PySpark, uncached and cached."""

import pytest
from programs import REFUSED, answer, evaluate, is_frame, namespace, topics, use_utc

from harness import serve
from stillframe import connect
from stillframe.errors import StillframeError

TOPICS = list(topics())


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    use_utc()
    with serve(tmp_path_factory.mktemp("differential")) as server:
        yield server.address


def differences(program, names, topic, want):
    try:
        result = evaluate(program, names, topic)
        got = answer(program, result)
    except StillframeError as error:
        if "error" not in want or error.getCondition() == "INTERNAL_ERROR":
            yield f"raised {error}"
        return
    if got != want:
        yield f"gave {got}"
    elif is_frame(result) and (cached := answer(program, result.select("*").cache())) != want:
        yield f"gave, when cached, {cached}"


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.name)
def test_answers_are_sparks(address, topic):
    answers = topic.answers()
    failures = []
    with connect(address) as spark:
        for key, value in topic.options.items():
            spark.conf.set(key, value)
        names = namespace(spark, "stillframe", topic)
        for program in topic.programs:
            want = {"error": "refused"} if program.startswith(REFUSED) else answers.get(program)
            assert want, f"no answer is recorded for {program}: run make record-spark"
            failures += [
                f"{program}\n  {how}\n  want {want}" for how in differences(program, names, topic, want)
            ]
    if failures:
        pytest.fail(
            f"{len(failures)} of {len(topic.programs)} differ:\n" + "\n".join(failures), pytrace=False
        )
