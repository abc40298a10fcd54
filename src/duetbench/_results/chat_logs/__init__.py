"""Logged production conversations, in the forms of the usual providers and frameworks.

    files.py          from files to JSON values, and from those to conversations
    envelopes.py      the messages inside a request, a response or a framework's wrapper
    messages.py       the words, calls and results in one message
    conversation.py   those as events, each call with its result
    fields.py         an object's fields, and which of those left over could matter

The forms share most of their names, so one reader takes them all, even mixed. Whatever it does not
know is passed on as unread, and is never dropped.
"""
