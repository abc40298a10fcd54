"""The world that tools act on, and the episode that is played in it. Nothing here does I/O.

`world/` has the state, an immutable value, and the domain, whose tools are transactions on it.
`episode/` has tasks and suites, and the episode: a state and one log of events. An episode never
waits. It says whose move it awaits, takes that move, and gives back a new episode.
"""
