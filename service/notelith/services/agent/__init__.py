"""An agent's loop: recall, observe, remember and evolve, over memory notes and facts.

Its judgements of text are rules over English words, in `wording` and `grounds`. None needs a model.
"""
