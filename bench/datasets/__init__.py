"""Readers of the public sets of questions that recall is measured on."""
