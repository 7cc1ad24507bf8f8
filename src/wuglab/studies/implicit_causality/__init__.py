"""Do verbs bias the choice of pronoun? Davis & van Schijndel (2021), first experiment."""
