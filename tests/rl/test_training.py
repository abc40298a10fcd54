import runpy

import pytest

from tests.support.outside import PROJECT

pytestmark = pytest.mark.slow


async def test_the_example_policy_gets_better_on_held_out_tasks():
    train = runpy.run_path(str(PROJECT / "examples/train_telecom.py"))["train"]
    before, after = await train(seed=0, groups=150, test_tasks=100)
    assert after >= before + 0.1
