"""Events, and the facts and relations that are derived from them. All of it is notes.

An event is an `episodes` note. `extractors` propose candidates, the `sanitiser` judges them, and
`deriving` writes what passes into the event's companion, linked to its `entities`. The kernel works
out `facts` from those lines whenever they are asked for.
"""
