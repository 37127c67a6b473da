"""An agent's loop: recall, observe, remember and evolve, over memory notes and facts.

Text is analysed by rules over English words, in `claim_analysis` and `link_evidence`. None needs a
model.
"""
