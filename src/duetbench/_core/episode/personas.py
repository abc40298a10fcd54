"""The kinds of person a simulated customer can be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Persona:
    description: str
    """How a model is told to behave."""
    patience: int
    """How many turns in a row a scripted customer puts up with when nothing moves on."""
    slips: float
    """The chance that a simulated customer gets a step wrong."""


PERSONAS = {
    "plain": Persona("You are polite and to the point.", patience=6, slips=0.0),
    "expert": Persona(
        "You know your way around technology, follow instructions at once and report precisely.",
        patience=8,
        slips=0.0,
    ),
    "hurried": Persona(
        "You are between two appointments. You keep answers short and dislike being asked twice.",
        patience=3,
        slips=0.08,
    ),
    "anxious": Persona(
        "Technology makes you nervous. Jargon loses you, you need one step at a time, and you "
        "worry aloud about breaking something.",
        patience=7,
        slips=0.15,
    ),
    "pushy": Persona(
        "You expect to get your way, and you argue when you hear a no.", patience=4, slips=0.03
    ),
}
