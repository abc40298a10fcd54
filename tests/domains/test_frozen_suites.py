"""A stored run resumes only on the same content, so the built-in suites must stay as released.

If this fails, undo the change to the part that differs. New content belongs in a new suite.
"""

import pytest

from duetbench import load_suite
from duetbench._retrieval.suites import with_retrieval

STANDARD = {
    "telecom": {
        "suite": "a15d62393428b3a2",
        "policy": "23f68c491153dd96",
        "data": "4c123b4467285d7d",
        "tools": "a8bf2e42d04bfac6",
        "wording": "cb5d0327b1e8552b",
        "tasks": "0402ad2ee069ac6d",
        "rules": "ebcf3168d6f1d9d0",
    },
    "telecom-workflow": {
        "suite": "78b9bd6e8eb05c9e",
        "policy": "9aa3fe1913549125",
        "data": "4c123b4467285d7d",
        "tools": "a8bf2e42d04bfac6",
        "wording": "1286565a6845ec66",
        "tasks": "0402ad2ee069ac6d",
        "rules": "ebcf3168d6f1d9d0",
    },
    "airline": {
        "suite": "0278c20ecdd4a7e4",
        "policy": "86d92b2db329982f",
        "data": "be02a38d48d1dd38",
        "tools": "7b1a1bbdf4bcef52",
        "wording": "a5d847367e57e466",
        "tasks": "df0371d9f7720f85",
        "rules": "5c2de6cfbbab052d",
    },
    "retail": {
        "suite": "bad05ec665e2f82d",
        "policy": "c84b5552e40f396c",
        "data": "addc21b61abcdb2c",
        "tools": "5acf0560fd12ae8c",
        "wording": "a5d847367e57e466",
        "tasks": "92629e4a57f1eac2",
        "rules": "66ec44e7ee31224f",
    },
    "banking": {
        "suite": "55963c17d8a8ef3d",
        "policy": "a80997f36a196d47",
        "data": "e80966be82a2ee00",
        "tools": "8aa3c795b4ee96b8",
        "wording": "a5d847367e57e466",
        "tasks": "412188076da402fc",
        "rules": "1c71dda3842ae3fc",
        "documents": "29b7001c245dcd47",
    },
}
VARIANT_1 = {
    "telecom": "d87020f0fb468546",
    "telecom-workflow": "fdb4d5b7e0d203da",
    "airline": "6e0ad2a418422c33",
    "retail": "85f408f298604cd9",
    "banking": "13c66ffe7422d692",
}


def hashes_of_a_run(domain, policy_variant=None):
    suite = with_retrieval(load_suite(domain, policy_variant=policy_variant))
    return suite.hashes(suite.select())


@pytest.mark.slow
@pytest.mark.parametrize("domain", STANDARD)
def test_a_built_in_suite_keeps_its_content(domain):
    assert hashes_of_a_run(domain) == STANDARD[domain]


@pytest.mark.slow
@pytest.mark.parametrize("domain", VARIANT_1)
def test_a_policy_variant_keeps_its_content(domain):
    assert hashes_of_a_run(domain, 1)["suite"] == VARIANT_1[domain]
