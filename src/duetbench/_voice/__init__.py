"""Episodes over a simulated phone line. The customer on the phone is "the caller".

A phone call runs on a clock of fixed ticks (`phone_call.py`), in each of which both ends send
sound. The customer's words are spoken by `caller.py` and degraded by `line.py`. The agent is a text
player between recognition and synthesis (`cascade.py`), or a hosted voice model (`realtime/`). Both
write the same log as a text episode does, with times added, so the same graders read it.
"""
