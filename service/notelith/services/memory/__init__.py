"""Events, and the facts and relations that are derived from them. All of it is notes.

An event is an `episodes` note. `extractors` propose candidates, the `sanitiser` judges them,
`drafting` spells those that pass, and `deriving` links them to their `entities` in the event's
companion. The kernel works out `facts` from those lines whenever they are asked for.
"""
