"""Slips in a domain or its use that would otherwise pass in silence."""

import pytest

from duetbench import Call, InputError, Turns
from duetbench._core.world.domain import ToolCrash
from tests.support import gym


def test_a_tool_cannot_change_a_rows_key():
    domain = gym.gym.variant()

    @domain.tool
    def renumber(db):
        """Give a payment another id."""
        db.payments["P1"].payment_id = "P9"

    with pytest.raises(ToolCrash, match="payment_id is a key"):
        domain.call(domain.state, Call("renumber"))


def test_a_hidden_tool_takes_its_side_as_an_offered_one_does():
    domain = gym.gym.variant()

    @domain.hide(side="customer", kind="read")
    def peek(db):
        """Look."""

    assert (domain.hidden["peek"].side, domain.hidden["peek"].kind) == ("customer", "read")


def test_a_misspelt_mode_is_refused():
    with pytest.raises(InputError, match="Did you mean 'no-user'"):
        Turns("no_user")
